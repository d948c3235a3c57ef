name: A boost goes back to the target that a hand has set, and not to that from before a boost which never landed
promises: true
config:
  devices:
    - {id: heating, kind: thermostat, verify: {timeout: 10s}, driver: {type: zigbee2mqtt, topic: heating}}
steps:
  - set: heating target=22.5
  - fault: heating deaf
  - {set: heating target=24.5 for=1m, expect: {outcome: failed}}
  - heal: heating
  - press: heating target=18
  - wait: 10s
  - set: heating target=19.5 for=15s
  - {wait: 1m, expect: {truly: heating target=18}}
