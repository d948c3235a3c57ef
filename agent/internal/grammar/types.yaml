# Which devices a noun means, in every language.
#   kinds    every device of these kinds is one, unless its name ends in a type under `unless`
#   named    a device of these kinds is one if its name ends in this noun, or if it has one of `classes`
#   carrier  the noun says how a thing is wired, so a "Fan plug" is both a plug and a fan
#   part_of  whatever is one is also that
#   near     what is meant if the house has none
device: {kinds: [light, switch, fan, valve, motor, cover, lock, dispenser, sensor, thermostat], carrier: true}
light: {kinds: [light], named: [switch], classes: [light]}
lamp: {named: [light, switch], classes: [lamp], part_of: light, near: light}
bulb: {named: [light, switch], part_of: light, near: light}
switch: {kinds: [switch], carrier: true}
plug: {named: [switch, light], classes: [outlet, plug, socket], carrier: true}
fan: {kinds: [fan], named: [switch, motor], classes: [fan]}
valve: {kinds: [valve], carrier: true}
sprinkler: {named: [valve, switch], classes: [irrigation, sprinkler]}
motor: {kinds: [motor], carrier: true}
pump: {named: [motor, switch], classes: [pump]}
cover: {kinds: [cover], carrier: true}
covering: {}
blind: {named: [cover], classes: [blind], part_of: covering, near: covering}
curtain: {named: [cover], classes: [curtain], part_of: covering, near: covering}
shade: {named: [cover], classes: [shade], part_of: covering, near: covering}
shutter: {named: [cover], classes: [shutter], part_of: covering, near: covering}
awning: {named: [cover], classes: [awning]}
window: {named: [cover, lock, sensor], classes: [window]}
door: {kinds: [lock], unless: [window, gate], named: [cover, sensor], classes: [door, garage]}
gate: {named: [cover, lock, sensor], classes: [gate]}
lock: {kinds: [lock], carrier: true}
feeder: {kinds: [dispenser]}
sensor: {kinds: [sensor], carrier: true}
button: {kinds: [button], carrier: true}
thermostat: {kinds: [thermostat], carrier: true}
heating: {kinds: [thermostat], named: [switch]}
heater: {named: [thermostat, switch, fan], classes: [heater], near: thermostat}
radiator: {named: [thermostat, switch, valve], classes: [radiator], near: thermostat}
# An ac cools. An aircon is the same machine where people heat with it too.
ac: {named: [thermostat, switch, fan], near: thermostat}
aircon: {named: [thermostat, switch, fan], near: thermostat}
