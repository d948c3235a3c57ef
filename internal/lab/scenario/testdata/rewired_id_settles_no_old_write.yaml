name: A write that a crash left open is not settled by what its id reaches now
promises: true
config:
  devices:
    - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}
steps:
  - set: lamp on=true
  - fault: lamp deaf
  - {set: lamp on=true for=1s}
  - wait: 1.2s
  - edit: lamp rewire
  - gateway: reload
  - gateway: crash
  - wait: 5s
