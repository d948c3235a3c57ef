name: A power cut does not give a valve that was opened by hand a second max_on
config:
  devices:
    - {id: hose, kind: valve, driver: {type: tasmota, topic: hose, timer: false}, safety: {max_on: 10m}}
steps:
  - press: hose open=true
  - wait: 9m
  - gateway: power_cut
  - gateway: start
  - {wait: 1m5s, expect: {truly: hose open=false}}
