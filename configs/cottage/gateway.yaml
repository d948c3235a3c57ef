# A cottage with routines, a standing order and a skill in the directories beside this file.
# Try it without hardware: gateway serve --simulate --config configs/cottage/gateway.yaml
home: {timezone: Europe/Berlin, latitude: 52.5, longitude: 13.4}

devices:
  - id: living_room_light
    name: Living room light
    kind: light
    area: Living room
    properties: [on, brightness]
    driver: {type: tasmota, topic: living}
  - id: porch_light
    name: Porch light
    kind: light
    area: Porch
    driver: {type: tasmota, topic: porch}
  - id: front_door
    name: Front door
    kind: lock
    area: Porch
    driver: {type: tasmota, topic: door}
  - id: fan
    name: Fan
    aliases: [风扇]
    kind: fan
    area: Bedroom
    driver: {type: tasmota, topic: fan}
  - id: feeder
    name: Cat feeder
    preset: feeder
    area: Kitchen
    driver: {type: tasmota, topic: feeder, counter: 1, pulse: 200ms}

  - id: garage
    name: Garage door
    preset: garage_door
    area: Garage
    driver: {type: tasmota, topic: garage, closed_switch: 1, open_switch: 2, travel: 5s}
  - id: garage_motion
    name: Garage motion
    kind: sensor
    class: motion
    area: Garage
    driver: {type: tasmota, topic: garage_motion, sensor: Switch1}

  - id: zone_lawn
    name: Lawn
    preset: irrigation_zone
    area: Garden
    driver: {type: tasmota, topic: lawn}
    supplied_by: pump
    verify: {witness: {device: flow, above: 1}}
  - id: zone_beds
    name: Flower beds
    preset: irrigation_zone
    area: Garden
    driver: {type: tasmota, topic: beds}
    supplied_by: pump
    verify: {witness: {device: flow, above: 1}}
    safety: {max_on: 15m, excludes: [{device: zone_lawn, is: {open: true}}]}
  - id: pump
    name: Pump
    preset: pump
    area: Garden
    driver: {type: tasmota, topic: pump}
    safety:
      requires:
        - any: [{device: zone_lawn, is: {open: true}}, {device: zone_beds, is: {open: true}}]
  - id: flow
    name: Water flow
    kind: sensor
    class: flow
    area: Garden
    driver: {type: tasmota, topic: flow, sensor: Flow.Rate}
  - id: rain
    name: Rain sensor
    kind: sensor
    class: rain
    area: Garden
    driver: {type: tasmota, topic: rain, sensor: Switch1}
  - id: leak
    name: Leak sensor
    kind: sensor
    class: leak
    area: Cellar
    driver: {type: tasmota, topic: leak, sensor: Switch1}

trips:
  - id: leak
    when: {device: leak, is: {value: true}}
    stop: [pump]
