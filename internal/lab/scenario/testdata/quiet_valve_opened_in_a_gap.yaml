name: A valve that cannot be asked keeps its limits, though it was opened while nobody listened
promises: true
config:
  devices:
    - {id: hose, kind: valve, driver: {type: mqtt, command_topic: hose/set, state_topic: hose/state}, safety: {max_on: 20s}}
steps:
  - gateway: stop
  - press: hose open=true
  - gateway: start
  - {wait: 15s, expect: {truly: hose open=true}}
  - {wait: 7s, expect: {truly: hose open=false}}
  - link: down
  - press: hose open=true
  - link: up
  - {wait: 22s, expect: {truly: hose open=false}}
  - {emergency: stop, expect: {outcome: unknown}}
  - gateway: stop
  - press: hose open=true
  - gateway: start
  - {wait: 2s, expect: {truly: hose open=false}}
