name: A device that is removed while the gateway is down takes its alert with it
config:
  devices:
    - {id: tap, preset: irrigation_zone, driver: {type: tasmota, topic: tap}}
    - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}
steps:
  - fault: tap offline
  - {wait: 5m, expect: {alerts: [silent/tap]}}
  - gateway: stop
  - edit: tap remove
  - {gateway: start, expect: {alerts: []}}
