name: An answer to the gateway's last life verifies nothing
config:
  devices:
    - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}
promises: true
steps:
  - network: {delay: 2s, seed: 1}
  - {set: lamp on=false, background: true}
  - wait: 2s
  - fault: lamp deaf
  - press: lamp on=true
  - {set: lamp on=false, background: true}
  - wait: 10ms
  - gateway: crash
  - wait: 5s
