name: A start is charged to the budget, though the stop before it was never confirmed
config:
  devices:
    - {id: hose, kind: valve, driver: {type: mqtt, command_topic: hose/set, state_topic: hose/state}, safety: {max_on: 2m, budget: 1m/1h}}
steps:
  - link: down
  - {set: hose open=false, expect: {outcome: unknown}}
  - link: up
  - wait: 100ms
  - set: hose open=true for=50s
  - {wait: 55s, expect: {truly: hose open=false}}
  - {set: hose open=true for=50s, expect: {rule: budget}}
