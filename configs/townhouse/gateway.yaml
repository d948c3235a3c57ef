# A house of 50 devices. docs/everyday.md explains its routines, and
# winter.yaml lives a week in it.
home: {timezone: Europe/Berlin, latitude: 52.5, longitude: 13.4}

devices:
  # Lights
  - {id: porch_light, kind: light, area: Porch, driver: {type: shelly, topic: shellyplus1-aa01}}
  - {id: hall_light, kind: light, area: Hall, driver: {type: zigbee2mqtt, topic: Hall/Light}}
  - {id: landing_light, kind: light, area: Landing, driver: {type: zigbee2mqtt, topic: Landing/Light}}
  - {id: living_light, kind: light, area: Living room, properties: [brightness, color_temp], driver: {type: zigbee2mqtt, topic: Living/Ceiling}}
  - {id: sofa_lamp, kind: light, area: Living room, properties: [brightness], driver: {type: zigbee2mqtt, topic: Living/Sofa}}
  - {id: shelf_strip, kind: light, area: Living room, properties: [brightness, color], driver: {type: tasmota, topic: shelf}}
  - {id: kitchen_light, kind: light, area: Kitchen, driver: {type: shelly, topic: shellyplus1-aa02}}
  - {id: counter_light, kind: light, area: Kitchen, properties: [brightness], driver: {type: tasmota, topic: counter}}
  - {id: bedroom_light, kind: light, area: Bedroom, properties: [brightness], driver: {type: zigbee2mqtt, topic: Bedroom/Light}}
  - {id: bedside_lamp, kind: light, area: Bedroom, often_unpowered: true, driver: {type: zigbee2mqtt, topic: Bedroom/Bedside}}
  - {id: nursery_light, kind: light, area: Nursery, properties: [brightness], driver: {type: zigbee2mqtt, topic: Nursery/Light}}
  - {id: bathroom_light, kind: light, area: Bathroom, driver: {type: shelly, topic: shellyplus1-aa03}}
  - {id: study_light, kind: light, area: Study, driver: {type: tasmota, topic: study}}
  - {id: garage_light, kind: light, area: Garage, driver: {type: tasmota, topic: garage_light}}

  # Heating
  - {id: living_radiator, kind: thermostat, area: Living room, properties: &heating [target, mode, temperature], safety: &mild {range: {target: [7, 25]}}, driver: {type: zigbee2mqtt, topic: Living/Radiator}}
  - {id: bedroom_radiator, kind: thermostat, area: Bedroom, properties: *heating, safety: *mild, driver: {type: zigbee2mqtt, topic: Bedroom/Radiator}}
  - {id: nursery_radiator, kind: thermostat, area: Nursery, properties: *heating, safety: {range: {target: [16, 23]}}, driver: {type: zigbee2mqtt, topic: Nursery/Radiator}}
  - {id: study_radiator, kind: thermostat, area: Study, properties: *heating, safety: *mild, driver: {type: zigbee2mqtt, topic: Study/Radiator}}
  - id: bathroom_floor
    kind: thermostat
    area: Bathroom
    properties: *heating
    safety: {range: {target: [7, 27]}, max_step: {target: 10}}
    driver: {type: mqtt, command_topic: floor/set, state_topic: floor/state, key: target, path: target, read: {topic: floor/get}}

  # Buttons, and a flag
  - {id: living_remote, kind: button, area: Living room, driver: {type: zigbee2mqtt, topic: Living/Remote}}
  - {id: bathroom_button, kind: button, area: Bathroom, driver: {type: zigbee2mqtt, topic: Bathroom/Button}}
  - {id: away, kind: switch, driver: {type: virtual, keep: true}}

  # Blinds, doors and locks
  - {id: living_blind, kind: cover, class: blind, area: Living room, properties: [position, tilt], driver: {type: zigbee2mqtt, topic: Living/Blind}}
  - {id: bedroom_blind, kind: cover, class: blind, area: Bedroom, driver: {type: shelly, topic: shellyplus2pm-aa04}}
  - {id: garage_door, preset: garage_door, area: Garage, driver: {type: tasmota, topic: garage, closed_switch: 1, open_switch: 2}}
  - {id: front_door, kind: lock, area: Hall, driver: {type: zigbee2mqtt, topic: Hall/Lock}}
  - {id: back_door, kind: lock, area: Kitchen, driver: {type: zigbee2mqtt, topic: Kitchen/Lock}}

  # Plugs and fans
  - {id: freezer, kind: switch, area: Garage, essential: true, driver: {type: tasmota, topic: freezer}}
  - {id: tv, name: TV, kind: switch, area: Living room, driver: {type: tasmota, topic: tv}}
  - {id: coffee_maker, kind: switch, area: Kitchen, safety: {max_on: 40m}, driver: {type: tasmota, topic: coffee}}
  - {id: towel_rail, kind: switch, area: Bathroom, safety: {max_on: 2h}, driver: {type: shelly, topic: shellyplus1-aa05}}
  - {id: bathroom_fan, kind: fan, area: Bathroom, driver: {type: tasmota, topic: bathroom_fan}}

  # Water
  - {id: main_water, preset: main_shutoff, driver: {type: zigbee2mqtt, topic: Cellar/Main}}
  - {id: beds_valve, preset: irrigation_zone, area: Garden, driver: {type: tasmota, topic: beds}}
  - {id: lawn_valve, preset: irrigation_zone, area: Garden, driver: {type: tasmota, topic: lawn}}
  - {id: pool_pump, preset: pump, area: Garden, safety: {max_on: 16h}, driver: {type: tasmota, topic: pool}}
  - {id: garden_flow, kind: sensor, class: flow, area: Garden, properties: [value, total], driver: {type: mqtt, state_topic: flow/state, path: rate, read: {topic: flow/get}}}

  # Sensors
  - {id: outside, name: Outside temperature, kind: sensor, class: temperature, driver: {type: tasmota, topic: weather, sensor: DS18B20.Temperature}}
  - {id: rain, kind: sensor, class: rain, driver: {type: tasmota, topic: rain, sensor: Switch1}}
  - {id: hall_motion_sensor, kind: sensor, class: motion, area: Hall, driver: {type: zigbee2mqtt, topic: Hall/Motion}}
  - {id: landing_motion_sensor, kind: sensor, class: motion, area: Landing, driver: {type: zigbee2mqtt, topic: Landing/Motion}}
  - {id: bedroom_window, kind: sensor, class: window, area: Bedroom, driver: {type: tasmota, topic: bedroom_window, sensor: Switch1}}
  - {id: kitchen_window, kind: sensor, class: window, area: Kitchen, driver: {type: tasmota, topic: kitchen_window, sensor: Switch1}}
  - {id: terrace_door, kind: sensor, class: door, area: Living room, driver: {type: tasmota, topic: terrace, sensor: Switch1}}
  - {id: landing_smoke, kind: sensor, class: smoke, area: Landing, driver: {type: zigbee2mqtt, topic: Landing/Smoke}}
  - {id: boiler_co, name: Boiler CO, kind: sensor, class: co, area: Cellar, driver: {type: mqtt, state_topic: boiler/co}}
  - {id: cellar_leak, kind: sensor, class: leak, area: Cellar, driver: {type: tasmota, topic: cellar, sensor: Switch1}}
  - {id: bathroom_humidity, kind: sensor, class: humidity, area: Bathroom, driver: {type: zigbee2mqtt, topic: Bathroom/Climate}}
  - {id: freezer_temperature, kind: sensor, class: temperature, area: Garage, driver: {type: tasmota, topic: freezer_probe, sensor: DS18B20.Temperature}}
  - {id: house_power, kind: sensor, class: power, driver: {type: tasmota, topic: mains}}

trips:
  - {id: flood, when: {device: cellar_leak, is: {value: true}}, stop: [main_water]}

routines:
  - id: morning_heat
    triggers: [{at: "06:30", season: Oct-Apr}]
    steps: [{kind: thermostat, set: {target: 21}}]
  - id: airing
    triggers: [{when: {device: bedroom_window, is: {value: true}}, at_start: true}]
    steps:
      - {device: bedroom_radiator, set: {target: 7}, restore: true}
      - {until: {device: bedroom_window, is: {value: false}}, timeout: 24h}
  - id: sofa_remote
    triggers: [{press: living_remote, action: single}]
    steps: [{device: sofa_lamp, toggle: true}]
  - id: living_off
    triggers: [{press: living_remote, action: hold}]
    steps: [{area: Living room, kind: light, set: {on: false}}]
  - id: hall_motion
    retrigger: restart
    triggers: [{when: {device: hall_motion_sensor, is: {value: true}}, during: dark}]
    steps:
      - {device: hall_light, set: {on: true}}
      - {until: {device: hall_motion_sensor, is: {value: false}, for: 2m}, timeout: 4h}
    cleanup: [{device: hall_light, set: {on: false}}]
  - id: frost
    triggers: [{when: {device: outside, below: 1}, at_start: true}]
    steps: [{device: pool_pump, set: {on: true}}]
  - id: thaw
    triggers: [{when: {device: outside, above: 3}}]
    steps: [{device: pool_pump, set: {on: false}}]
  - id: water_beds
    triggers: [{at: "05:30", season: Apr-Oct}]
    guard: {device: rain, is: {value: false}, for: 48h}
    steps: [{device: beds_valve, set: {open: true}, litres: 200, meter: garden_flow}]
  - id: evening
    triggers: [{at: sunset}]
    steps:
      - if: {device: away, is: {on: true}}
        then: [{device: sofa_lamp, set: {on: true}, for: 4h}]
        else: [{device: living_blind, set: {position: 0, tilt: 50}}]
  - id: good_night
    keep_going: true
    triggers: [{at: "23:00"}]
    steps:
      - {run: living_off}
      - {kind: lock, set: {locked: true}}
      - {notify: "Still open:", only: open}
  - id: way_out
    priority: 10
    triggers: [{when: {device: landing_smoke, is: {value: true}}, at_start: true}]
    steps:
      - {device: hall_light, set: {on: true}, fallback: [{device: porch_light, set: {on: true}}]}
  - id: night_heat
    triggers: [{at: "22:00", season: Oct-Apr}]
    steps: [{kind: thermostat, set: {target: 17}}]
  - id: warm_bathroom
    triggers: [{press: bathroom_button}]
    steps: [{device: bathroom_floor, set: {target: 26}, for: 1h}]
  - id: landing_motion
    retrigger: restart
    triggers: [{when: {device: landing_motion_sensor, is: {value: true}}, during: dark}]
    steps: [{device: landing_light, set: {on: true}, for: 2m}]
  - id: freezer_check
    triggers: [{every: 6h}]
    guard: {device: freezer_temperature, above: -10}
    steps: [{alarm: The freezer is thawing., show: [freezer_temperature, freezer]}]
