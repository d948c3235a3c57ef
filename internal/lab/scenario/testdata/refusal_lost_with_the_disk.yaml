name: A request whose refusal was never stored waits again, and moves nothing by itself
config:
  devices:
    - {id: hose, kind: valve, driver: {type: tasmota, topic: hose}, safety: {max_on: 1m}}
promises: true
steps:
  - {set: hose open=true, as: agent, expect: {outcome: awaiting_approval}}
  - disk: slow
  - {deny: hose, background: true}
  - gateway: crash
  - {wait: 5s, expect: {starts: {hose: 0}}}
  - {approve: hose, expect: {starts: {hose: 1}}}
