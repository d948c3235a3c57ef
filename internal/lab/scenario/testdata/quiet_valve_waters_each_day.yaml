name: A clean-up that a quiet valve does not answer leaves it usable
config:
  devices:
    - {id: drip, preset: irrigation_zone, driver: {type: mqtt, command_topic: drip/set, state_topic: drip/state}}
  routines:
    - id: evening
      triggers: [{at: "19:00"}]
      steps: [{device: drip, set: {open: true}, for: 5m}]
      cleanup: [{device: drip, set: {open: false}}]
start: 2026-07-10 18:58
steps:
  - {say: close the drip, expect: {outcome: done, reply: did not confirm it again}}
  - {wait: 25h, expect: {starts: {drip: 2}, truly: drip open=false, alerts: []}}
