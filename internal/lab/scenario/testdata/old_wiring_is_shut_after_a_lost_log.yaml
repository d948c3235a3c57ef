name: The shut-off of an earlier wiring says so, since its id now reaches another device
promises: true
config:
  devices:
    - {id: lamp, kind: light, driver: {type: shelly, topic: shelly1-0A1B05}}
steps:
  - edit: lamp rewire
  - gateway: reload
  - set: lamp on=true for=30s
  - edit: lamp restore
  - gateway: crash
  - set: lamp on=true
  - gateway: lose_log
  - {wait: 5s, expect: {truly: lamp on=true}}
