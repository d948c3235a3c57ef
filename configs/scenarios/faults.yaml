name: Devices that take a command and do nothing
config: houses/garden.yaml
promises: true
steps:
  # A lamp that is unplugged is not passed over in silence.
  - fault: living_room_light offline
  - set: living_room_light on=true
    expect: {outcome: unknown, events: {living_room_light: []}}

  # The relay clicks and no water flows.
  - fault: zone_beds jammed
  - set: zone_beds open=true
    expect: {outcome: failed, reason: witness}
  - {wait: 30s, expect: {truly: pump on=false, shown: zone_beds open=false}}

  # The feeder is blocked. Only a person may try again.
  - fault: feeder jammed
  - set: feeder portions=1
    expect: {outcome: failed, truly: feeder dispensed=0}
  - {set: feeder portions=1, as: unattended, expect: {outcome: awaiting_approval}}
