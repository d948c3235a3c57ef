name: An answer to the gateway's last life verifies nothing
config:
  devices:
    - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}
promises: true
steps:
  - set: lamp on=false
  - fault: lamp slow
  - {set: lamp on=false, background: true}
  - wait: 100ms
  - {set: lamp on=true, background: true}
  - wait: 100ms
  - fault: lamp deaf
  - {set: lamp on=false, background: true}
  - wait: 10ms
  - gateway: crash
  - wait: 5s
