name: What a sleeping sensor said before a break in the link is no evidence after it
config:
  devices:
    - {id: leak, kind: sensor, class: leak, driver: {type: tasmota, topic: leak, sensor: Switch1, sleepy: true}}
promises: true
steps:
  - wait: 10s
  - press: leak value=true
  - wait: 5s
  - link: down
  - wait: 5s
  - press: leak value=false
  - wait: 5s
  - link: up
  - wait: 5s
