name: A trip whose reset was never stored is still latched for the next leak
config:
  devices:
    - {id: leak, kind: sensor, class: leak, driver: {type: zigbee2mqtt, topic: leak}}
    - {id: main, preset: main_shutoff, driver: {type: tasmota, topic: main}}
  trips:
    - {id: flood, when: {device: leak, is: {value: true}}, stop: [main]}
promises: true
steps:
  - press: leak value=true
  - wait: 3s
  - press: leak value=false
  - disk: hung
  - {reset: flood, background: true}
  - gateway: kill
  - press: leak value=true
  - disk: ok
  - gateway: start
  - wait: 3m
  - {set: main open=true, expect: {outcome: denied}}
