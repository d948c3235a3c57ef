name: A dose whose approval was lost with the log is not offered again, and counts as given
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
  - emergency: resume
  - {set: feeder portions=2, as: unattended, expect: {outcome: awaiting_approval}}
  - deny: feeder
  - set: feeder portions=2
  - set: feeder portions=2
  - {set: feeder portions=2, expect: {rule: budget}}
  - wait: 11m
