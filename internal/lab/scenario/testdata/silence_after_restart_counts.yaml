name: A timer's promise excuses only the time in which the gateway was away
config:
  devices:
    - {id: heater, kind: switch, driver: {type: tasmota, topic: heater}, safety: {max_on: 10m, budget: 10m/24h}}
promises: true
steps:
  - set: heater on=true for=1m
  - fault: heater stuck
  - fault: heater mute
  - gateway: crash
  - wait: 12m
    expect: {truly: heater on=true}
  - heal: heater stuck
  - wait: 1m
    expect: {truly: heater on=false}
  - heal: heater mute
  - wait: 1m
  - set: heater on=true for=1m
    expect: {rule: budget, truly: heater on=false}
