name: A day with watering, a garage, a cat, a leak and a power cut
config: houses/garden.yaml
start: 2026-06-01 04:30
promises: true
steps:
  # Too early to water.
  - set: zone_lawn open=true for=20m
    expect: {rule: hours, starts: {zone_lawn: 0, pump: 0}}

  # The zone opens, its pump follows, and the meter bears witness.
  - until: "06:00"
  - set: zone_lawn open=true for=20m
    expect: {evidence: witnessed, truly: [zone_lawn open=true, pump on=true]}
  - set: zone_beds open=true
    expect: {rule: excludes, truly: zone_beds open=false}
  - wait: 21m
    expect:
      truly: [zone_lawn open=false, pump on=false]
      events: {zone_lawn: [open=true by write, open=false by safety]}
  - set: zone_lawn open=true
    expect: {rule: min_off}

  # An agent must ask, and without a stated time the zone runs for its max_on.
  - {set: zone_beds open=true, as: agent, expect: {outcome: awaiting_approval, alerts: approval/zone_beds}}
  - {approve: zone_beds, expect: {truly: pump on=true}}
  - {wait: 16m, expect: {truly: [zone_beds open=false, pump on=false], alerts: []}}

  # Breakfast. A repeat under the same key is the same meal.
  - until: "07:30"
  - {set: feeder portions=2, key: breakfast}
  - {set: feeder portions=2, key: breakfast, expect: {pulses: {feeder: 2}}}
  - {set: feeder portions=5, expect: {rule: range}}

  # Closing a door that is shut sends no pulse, which would open it.
  - {set: garage position=0, expect: {pulses: {garage: 0}}}
  - {say: open the garage door, expect: {truly: garage position=100}}
  - wait: 3m
  - {set: garage position=0, as: unattended, expect: {outcome: awaiting_approval}}
  - {approve: garage, expect: {truly: garage position=0, pulses: {garage: 2}}}

  # A leak shuts the main valve until the floor is dry and a person has reset the trip.
  - until: "13:00"
  - press: leak value=true
  - {wait: 10s, expect: {truly: main_water open=false, alerts: trip/leak}}
  - {set: zone_beds open=true, expect: {rule: trip}}
  - {reset: leak, expect: {error: cannot be reset}}
  - gateway: restart
  - {set: main_water open=true, expect: {rule: trip}}
  - press: leak value=false
  - wait: 1m
  - reset: leak
  - {set: main_water open=true, expect: {truly: main_water open=true, alerts: []}}

  # The Pi loses power while it waters. Its relay drops, and the pump's own timer ends the run.
  - until: "18:00"
  - set: zone_lawn open=true for=10m
  - wait: 2m
  - {gateway: power_cut, expect: {truly: zone_lawn open=false}}
  - {wait: 20m, expect: {truly: pump on=false}}
  - clock: -3h
  - gateway: start
  - {wait: 1m, expect: {starts: {zone_lawn: 2}, pulses: {garage: 2, feeder: 2}}}
  - {set: zone_lawn open=true, expect: {rule: hours, reason: the clock is not set}}
  - clock: sync

  # Supper. The budget has come through the power cut.
  - until: "19:00"
  - set: feeder portions=2
  - {set: feeder portions=1, expect: {rule: budget, pulses: {feeder: 4}}}

  # Bedtime, with the attic's bulb switched off at the wall.
  - until: "21:30"
  - set: living_room_light brightness=40 color_temp=2700
  - fault: attic_light offline
  - until: "23:00"
  - {say: turn off all the lights, expect: {reply: attic, truly: living_room_light on=false}}
