name: A winter week in a house of 50 devices, with a restart and a power cut
config: gateway.yaml
start: 2026-01-12 06:00
promises: true
initial:
  outside: {value: 4}
  freezer: {on: true}
  freezer_temperature: {value: -18}
  main_water: {open: true}
  living_blind: {position: 100}
steps:
  # Monday. The heating follows its schedule, and the rooms follow the heating.
  - {until: "06:35", expect: {truly: [living_radiator target=21, nursery_radiator target=21, bathroom_floor target=21]}}
  - {until: "09:00", expect: {truly: living_radiator temperature=21}}
  - {press: bedroom_window value=true}
  - {wait: 5m, expect: {truly: bedroom_radiator target=7}}
  - {press: bedroom_window value=false}
  - {wait: 5m, expect: {truly: bedroom_radiator target=21}}
  - {until: "18:00", expect: {truly: living_blind position=0 tilt=50}}

  # Three presses are three, and a long one turns the room off.
  - {press: living_remote single}
  - {wait: 300ms, expect: {truly: sofa_lamp on=true}}
  - {press: living_remote single}
  - {wait: 300ms, expect: {truly: sofa_lamp on=false}}
  - {press: living_remote single}
  - {set: living_light on=true, expect: {truly: living_light on=true}}
  - {wait: 2s, expect: {truly: sofa_lamp on=true}}
  - {press: living_remote hold}
  - {wait: 2s, expect: {truly: [sofa_lamp on=false, living_light on=false]}}

  # The hall stays lit while there is motion, however long.
  - {press: hall_motion_sensor value=true}
  - {wait: 20m, expect: {truly: hall_light on=true}}
  - {press: hall_motion_sensor value=false}
  - {wait: 3m, expect: {truly: hall_light on=false, starts: {hall_light: 1}}}

  # One lock sticks. The other is locked all the same.
  - {press: front_door locked=false}
  - {press: back_door locked=false}
  - {fault: back_door stuck}
  - {until: "23:05", expect: {truly: [front_door locked=true, back_door locked=false, living_radiator target=17]}}
  - {heal: back_door}

  # Tuesday. It freezes, and an upgrade restarts the gateway.
  - {until: "03:00"}
  - {press: outside value=-6}
  - {wait: 2m, expect: {truly: pool_pump on=true}}
  - {gateway: restart}
  - {wait: 2m, expect: {truly: pool_pump on=true}}
  - {until: "11:00"}
  - {press: outside value=5}
  - {wait: 2m, expect: {truly: pool_pump on=false}}

  # Wednesday. A boost, an open window and the Away flag all meet a power cut.
  - {wait: 20h}
  - {press: bathroom_button}
  - {press: bedroom_window value=true}
  - {set: away on=true}
  - {wait: 5m, expect: {truly: [bathroom_floor target=26, bedroom_radiator target=7]}}
  - {gateway: power_cut}
  - {wait: 10m}
  - {gateway: start}
  - {clock: sync}
  - {wait: 1h, expect: {truly: [bathroom_floor target=21, bedroom_radiator target=7], shown: away on=true}}
  - {press: bedroom_window value=false}
  - {wait: 5m, expect: {truly: bedroom_radiator target=21}}
  - {until: "18:00", expect: {truly: sofa_lamp on=true}}

  # Thursday. "Everything off" spares the flag, the freezer and the heating.
  - {until: "12:00"}
  - {press: tv on=true}
  - say: turn everything off
    expect: {truly: [tv on=false, freezer on=true, living_radiator target=21 mode=heat], shown: away on=true}
  - {set: away on=false}

  # Friday. Smoke raises an alarm. The hall light is dead, so the porch light shows the way.
  - {until: "02:00"}
  - {fault: hall_light stuck}
  - {press: landing_smoke value=true}
  - {wait: 1m, expect: {truly: porch_light on=true, alerts: alarm/landing_smoke}}
  - {press: landing_smoke value=false}
  - {heal: hall_light}
  - {wait: 1h, expect: {alerts: alarm/landing_smoke}}
  - {acknowledge: landing_smoke, expect: {alerts: []}}

  # The weekend. Nothing has watered, since it is not the season.
  - {wait: 24h}
  - {wait: 24h}
  - {wait: 24h}
  - {until: "07:00", expect: {truly: living_radiator target=21, starts: {beds_valve: 0, pool_pump: 2}, alerts: []}}
