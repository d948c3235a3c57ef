name: the acknowledgement of a stop that is sent again is no answer to the read before it
promises: true
config:
  devices:
    - id: mister
      kind: valve
      driver: {type: mqtt, command_topic: mist/set, state_topic: mist/state, read: {topic: mist/get}, timer: {command_topic: mist/timer/set, state_topic: mist/timer}}
      safety: {max_on: 15s}
steps:
  - {set: mister open=true, as: unattended, background: true}
  - {network: {delay: 2s, seed: 148}}
  - {set: mister open=false, as: agent, background: true}
  - {fault: mister reverts}
  - {network: {}}
  - {wait: 4.403s}
