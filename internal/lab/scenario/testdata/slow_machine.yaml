name: A machine that takes 700 ms for everything starts and changes speed
config:
  devices:
    - {id: auger, kind: fan, risk: irreversible, properties: [on, speed], driver: {type: mqtt, command_topic: a/set, state_topic: a/state, read: {topic: a/get}, properties: {speed: {command_topic: a/speed/set, state_topic: a/speed}}}, safety: {max_on: 10m}}
steps:
  - wait: 30s
  - fault: auger slow
  - {set: auger on=true speed=20, expect: {truly: auger on=true speed=20}}
  - wait: 1s
  - {set: auger speed=40}
  - wait: 1s
  - {set: auger on=false}
  - wait: 1s
  - {set: auger on=true speed=30}
