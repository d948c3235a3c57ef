name: A valve's greeting does not verify a stop while a start from before the power cut is on its way
promises: true
config:
  devices:
    - {id: hose, kind: valve, driver: {type: mqtt, command_topic: m15/set, state_topic: m15/state}, safety: {max_on: 1m}}
steps:
  - network: {duplicate: 30, delay: 2s, seed: 19} # with these topics, the greeting comes after the start has landed
  - broker: down
  - broker: up
  - wait: 1.072s
  - {set: hose open=true, background: true}
  - wait: 629ms
  - gateway: power_cut
  - wait: 331ms
  - fault: hose reboot
  - wait: 474ms
  - gateway: start
  - wait: 2s
