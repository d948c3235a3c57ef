# The house of `gateway demo`. Every device is simulated Tasmota firmware on a private broker.
devices:
  - id: kitchen_light
    name: Kitchen light
    aliases: [厨房灯]
    kind: light
    area: Kitchen
    properties: [on, brightness]
    driver: {type: tasmota, topic: kitchen}
  - id: kettle
    name: Kettle
    aliases: [水壶]
    kind: switch
    area: Kitchen
    driver: {type: tasmota, topic: kettle}
    verify: {witness: {device: kettle_power, above: 100}}
    safety: {max_on: 10m}
  - id: kettle_power
    name: Kettle power
    kind: sensor
    class: power
    area: Kitchen
    driver: {type: tasmota, topic: kettle_meter}
  - id: feeder
    name: Cat feeder
    aliases: [喂食器]
    preset: feeder
    area: Kitchen
    driver: {type: tasmota, topic: feeder, counter: 1, pulse: 200ms}
    verify: {timeout: 5s}

  - id: living_room_light
    name: Living room light
    aliases: [客厅灯]
    kind: light
    area: Living room
    properties: [on, brightness, color_temp, color]
    driver: {type: tasmota, topic: living}
  - id: blinds
    name: Blinds
    aliases: [百叶窗]
    kind: cover
    class: blind
    area: Living room
    driver: {type: tasmota, topic: blinds}
  - id: bedroom_light
    name: Bedroom light
    aliases: [卧室灯]
    kind: light
    area: Bedroom
    properties: [on, brightness]
    driver: {type: tasmota, topic: bedroom}
  - id: bedroom_fan
    name: Bedroom fan
    aliases: [风扇]
    kind: fan
    area: Bedroom
    properties: [on, speed]
    driver: {type: tasmota, topic: fan}

  - id: porch_light
    name: Porch light
    aliases: [门廊灯]
    kind: light
    area: Porch
    driver: {type: tasmota, topic: porch}
  - id: front_door
    name: Front door
    aliases: [前门]
    kind: lock
    area: Porch
    driver: {type: tasmota, topic: door}
    safety: {rate: 20/1h}
  - id: garage
    name: Garage door
    aliases: [车库门]
    preset: garage_door
    area: Garage
    driver: {type: tasmota, topic: garage, closed_switch: 1, open_switch: 2, travel: 5s}
    verify: {timeout: 8s}

  - id: garden_valve
    name: Garden valve
    aliases: [花园阀门]
    preset: irrigation_zone
    area: Garden
    driver: {type: tasmota, topic: garden}
    supplied_by: pump
    verify: {witness: {device: flow, above: 1}}
    safety: {budget: 2h/24h}
  - id: pump
    name: Pump
    aliases: [水泵]
    preset: pump
    area: Garden
    driver: {type: tasmota, topic: pump}
    safety: {requires: [{device: garden_valve, is: {open: true}}]}
  - id: flow
    name: Water flow
    kind: sensor
    class: flow
    area: Garden
    driver: {type: tasmota, topic: flow, sensor: Flow.Rate, total: Flow.Total}

  - id: main_water
    name: Main water
    aliases: [总水阀]
    preset: main_shutoff
    area: Cellar
    driver: {type: tasmota, topic: main}
    verify: {timeout: 3s}
  - id: leak
    name: Leak sensor
    kind: sensor
    class: leak
    area: Cellar
    driver: {type: tasmota, topic: leak, sensor: Switch1}

trips:
  - id: leak
    when: {device: leak, is: {value: true}}
    stop: [main_water, pump]

routines:
  - id: good_night
    name: Good night
    aliases: [晚安]
    steps:
      - {kind: light, set: {on: false}}
      - {device: front_door, set: {locked: true}}
