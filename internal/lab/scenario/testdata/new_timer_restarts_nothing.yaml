name: A pump's new timer that would come after its old one does not start it again
config:
  devices:
    - {id: lawn, kind: valve, driver: {type: tasmota, topic: lawn}, supplied_by: pump, safety: {max_on: 40s}}
    - {id: pump, kind: motor, driver: {type: shelly, topic: shellyplus1pm-01}, safety: {max_on: 1m}}
promises: true
steps:
  - set: lawn open=true for=7.782s
  - wait: 2s
  - network: {delay: 2s, seed: 93}
  - {set: lawn open=true, background: true}
  - {wait: 11s, expect: {starts: {pump: 1}}}
