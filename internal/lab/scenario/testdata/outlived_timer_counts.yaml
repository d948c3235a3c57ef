name: a run that outlived the device's timer counts in full against the budget after a restart
promises: true
config:
  devices:
    - {id: heater, kind: switch, driver: {type: tasmota, topic: heater}, safety: {max_on: 20s, budget: 1m/3m}}
steps:
  - {set: heater on=true, background: true}
  - {wait: 5s}
  - {fault: heater stuck}
  - {wait: 60s}
  - {gateway: kill}
  - {heal: heater stuck}
  - {press: heater on=false}
  - {gateway: start}
  - {wait: 10s}
  - {set: heater on=true, background: true}
