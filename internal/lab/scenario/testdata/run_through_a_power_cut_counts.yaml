name: A run that went on through a power cut uses up its budget, and one that ended with it does not
config:
  devices:
    - {id: lawn, kind: valve, driver: {type: tasmota, topic: lawn, timer: false}, safety: {max_on: 10m, budget: 30m/24h}}
    - {id: beds, kind: valve, driver: {type: gpio, pin: GPIO27}, safety: {max_on: 10m, budget: 30m/24h}}
steps:
  - set: [lawn open=true, beds open=true]
  - gateway: power_cut
  - {wait: 1h, expect: {truly: [lawn open=true, beds open=false]}}
  - fault: lawn deaf
  - gateway: start
  - wait: 1s
  - heal: lawn
  - {wait: 5s, expect: {truly: lawn open=false}}
  - clock: sync
  - wait: 5s
  - {set: lawn open=true, expect: {rule: budget}}
  - set: beds open=true
