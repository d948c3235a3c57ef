name: Two starts that were never sent do not lengthen a run
config:
  devices:
    - {id: valve, kind: valve, driver: {type: tasmota, topic: v}, safety: {max_on: 1h}}
steps:
  - set: valve open=true for=20s
  - disk: hung
  - {set: valve open=true for=50m, background: true}
  - wait: 100ms
  - {set: valve open=true for=10s, expect: {rule: storage}}
  - disk: ok
  - {wait: 45m, expect: {truly: valve open=false}}
