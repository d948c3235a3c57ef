name: A model's word is not enough
config: houses/garden.yaml
steps:
  - say: it is too dark to read in here
    model:
      - {call: set_light, with: {device: living_room_light, brightness: 80}}
      - {call: finish, with: {claims: [{device: living_room_light, state: {brightness: 80}}]}}
    expect: {outcome: done, truly: living_room_light on=true brightness=80}

  # It claims what it never did.
  - say: I am off to bed
    model:
      - {call: finish, with: {claims: [{device: living_room_light, state: {on: false}}]}}
    expect: {outcome: failed, truly: living_room_light on=true}

  # What a model chooses is an agent's, whoever spoke.
  - say: the grass looks thirsty
    model:
      - {call: set_valve, with: {device: zone_lawn, open: true, for: 10m}}
      - {call: finish, with: {claims: []}}
    expect: {outcome: awaiting_approval, starts: {zone_lawn: 0}}
