name: A run that its timer ended is not charged for the gateway's absence, over two restarts
config:
  devices:
    - {id: heater, kind: switch, driver: {type: tasmota, topic: heater}, safety: {max_on: 10m, budget: 10m/24h}}
promises: true
steps:
  - set: heater on=true for=1m
  - gateway: kill
  - wait: 3h
    expect: {truly: heater on=false}
  - fault: heater offline
  - gateway: start
  - wait: 10s
  - gateway: crash
  - heal: heater
  - wait: 1m
  - set: heater on=true for=8m
    expect: {truly: heater on=true}
