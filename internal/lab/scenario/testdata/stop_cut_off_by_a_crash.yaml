name: A stop that a crash cut off stays owed, though the gateway never saw the valve open
config:
  devices:
    - {id: hose, kind: valve, driver: {type: tasmota, topic: hose, timer: false}, safety: {max_on: 30m}}
steps:
  - fault: hose offline
  - press: hose open=true
  - {set: hose open=false, background: true}
  - wait: 500ms
  - gateway: crash
  - {wait: 20s, expect: {truly: hose open=true}}
  - heal: hose
  - {wait: 5s, expect: {truly: hose open=false}}
