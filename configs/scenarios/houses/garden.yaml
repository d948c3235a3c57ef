# A house with a garden, a garage, a cellar and a cat. Two valves on the Pi's pins share a Shelly pump.
home: {timezone: Europe/Lisbon, latitude: 38.7, longitude: -9.1}
mqtt: {url: "tcp://broker.home.arpa:1883", username: gateway, password: "${MQTT_PASSWORD}"}
alerts: [{type: ntfy, url: "${NTFY_URL}"}]

devices:
  - id: zone_lawn
    name: Lawn
    area: Garden
    preset: irrigation_zone
    driver: {type: gpio, pin: GPIO12, active_low: true}
    supplied_by: pump
    verify: {witness: {device: flow, above: 2}, settle: 4s}
    safety: {max_on: 30m, min_off: 15m, hours: "05:30-21:00"}
  - id: zone_beds
    name: Flower beds
    area: Garden
    preset: irrigation_zone
    driver: {type: gpio, pin: GPIO16, active_low: true}
    supplied_by: pump
    verify: {witness: {device: flow, above: 2}, settle: 4s}
    safety:
      max_on: 15m
      excludes: [{device: zone_lawn, is: {open: true}}]   # the pressure is enough for one zone
  - id: pump
    area: Garden
    preset: pump
    driver: {type: shelly, topic: shellyplus1pm-7c87ce}
    safety:
      max_on: 45m
      budget: 90m/24h
      requires:
        - any:
            - {device: zone_lawn, is: {open: true}}
            - {device: zone_beds, is: {open: true}}
  - id: flow
    area: Garden
    kind: sensor
    class: flow
    driver: {type: gpio, pin: GPIO26, pulses_per_litre: 396}

  - id: garage
    name: Garage door
    preset: garage_door
    driver: {type: gpio, pulse_pin: GPIO19, active_low: true, closed_pin: GPIO20, open_pin: GPIO21}

  - {id: main_water, preset: main_shutoff, driver: {type: zigbee2mqtt, topic: Utility/Stopcock}}
  - {id: leak, kind: sensor, class: leak, driver: {type: zigbee2mqtt, topic: Utility/Floor}}

  - id: feeder
    preset: feeder
    driver: {type: gpio, pin: GPIO9, counter_pin: GPIO10}
    safety: {budget: 4 portions/24h}

  - id: living_room_light
    kind: light
    area: Living room
    properties: [on, brightness, color_temp]
    driver: {type: zigbee2mqtt, topic: Lounge/Pendant}
  - {id: attic_light, kind: light, area: Attic, often_unpowered: true, driver: {type: tasmota, topic: loft}}

budgets:
  - {devices: [zone_lawn, zone_beds], limit: 750 L/24h, meter: flow}

trips:
  - {id: leak, when: {device: leak, is: {value: true}}, stop: [main_water, pump]}
