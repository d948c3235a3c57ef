name: Three zones that open together share their pump's start
config:
  devices:
    - {id: lawn, kind: valve, driver: {type: tasmota, topic: lawn}, supplied_by: pump, safety: {max_on: 10m}}
    - {id: beds, kind: valve, driver: {type: tasmota, topic: beds}, supplied_by: pump, safety: {max_on: 10m}}
    - {id: pots, kind: valve, driver: {type: tasmota, topic: pots}, supplied_by: pump, safety: {max_on: 10m}}
    - {id: mains, kind: switch, driver: {type: tasmota, topic: mains}}
    - {id: pump, kind: motor, driver: {type: tasmota, topic: pump}, safety: {max_on: 20m, requires: [{device: mains, is: {on: true}}]}}
initial: {mains: {on: true}}
steps:
  - wait: 20s
  - network: {delay: 20ms, seed: 1}
  - {set: [lawn open=true for=5m, beds open=true for=5m, pots open=true for=5m], expect: {truly: [lawn open=true, beds open=true, pots open=true, pump on=true]}}
