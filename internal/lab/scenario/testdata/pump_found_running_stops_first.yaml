name: A pump that is found running at the start stops before its tripped zone, though the zone speaks first
config:
  devices:
    - {id: drip, kind: valve, supplied_by: pump, driver: {type: mqtt, topic: drip}, safety: {max_on: 2m}}
    - {id: leak, kind: sensor, class: leak, driver: {type: tasmota, topic: leak, sensor: Switch1}}
    - {id: pump, kind: motor, driver: {type: tasmota, topic: pump}, safety: {max_on: 10m, requires: [{device: drip, is: {open: true}}]}}
  trips:
    - {id: wet, when: {device: leak, is: {value: true}}, stop: [drip]}
steps:
  - press: leak value=true
  - wait: 40s
  - gateway: kill
  - press: drip open=true
  - press: pump on=true
  - fault: pump slow
  - gateway: start
  - {wait: 400ms, expect: {truly: [drip open=true, pump on=true]}}
  - {wait: 4s, expect: {truly: [drip open=false, pump on=false]}}
