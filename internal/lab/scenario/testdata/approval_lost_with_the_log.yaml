name: A dose whose approval was lost with the log is neither denied nor offered again
config:
  devices:
    - {id: feeder, preset: feeder, safety: {budget: 7 portions/3m}, driver: {type: tasmota, topic: feeder, counter: 1, pulse: 200ms}}
promises: true
steps:
  - {set: feeder portions=2, as: agent, expect: {outcome: awaiting_approval}}
  - gateway: stop
  - gateway: start
  - {approve: feeder, background: true}
  - gateway: lose_log
  - gateway: start
  - wait: 11m
