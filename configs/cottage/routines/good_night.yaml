name: Good night
aliases: [晚安]
description: Switch the lights off, lock the door and check the garage.
steps:
  - together:
      - {kind: light, set: {on: false}}
      - {device: front_door, set: {locked: true}}
      # Only a person closes a door that has no obstruction sensor.
      - until: {device: garage, is: {position: 0}}
        timeout: 2s
        fallback:
          - notify: The garage door is not known to be closed.
