# The campaign's house. Its limits are short, so that a run of minutes meets each of them.
# A new driver joins by adding a light and a valve here.
home: {timezone: Europe/Berlin}
devices:
  - {id: tasmota_light, kind: light, properties: [on, brightness, color_temp], driver: {type: tasmota, topic: light}}
  - {id: old_tasmota_light, kind: light, driver: {type: tasmota, topic: old_light, fence: false}}
  - {id: gpio_light, kind: light, driver: {type: gpio, pin: GPIO4}}
  - {id: zigbee_light, kind: light, properties: [on, brightness, color], driver: {type: zigbee2mqtt, topic: Hall/Ceiling}}
  - {id: zigbee_get_light, kind: light, driver: {type: zigbee2mqtt, topic: Hall/Wall, read: get}}
  - {id: shelly_light, kind: light, properties: [on, brightness], driver: {type: shelly, topic: shellyplusdimmer-01}}
  - {id: old_shelly_light, kind: light, driver: {type: shelly, topic: shelly1-0A1B2C}}
  - {id: mqtt_light, kind: light, driver: {type: mqtt, command_topic: lamp/set, state_topic: lamp/state, read: {topic: lamp/get}}}
  - {id: homekit_light, kind: light, properties: [on, brightness], driver: {type: homekit, accessory: "1a:2b:3c:4d:5e:01"}}
  - {id: awning, kind: cover, driver: {type: shelly, topic: shellyplus2pm-01}, verify: {timeout: 10s}}
  - {id: blinds, kind: cover, driver: {type: tasmota, topic: blinds}, verify: {timeout: 10s}}
  - {id: door_lock, kind: lock, driver: {type: tasmota, topic: lock}, safety: {rate: 8/1m}}

  - id: heater
    kind: switch
    driver: {type: tasmota, topic: heater}
    verify: {witness: {device: heater_power, above: 100}}
    safety: {max_on: 20s, min_off: 8s, budget: 1m/3m}
  - {id: heater_power, kind: sensor, class: power, driver: {type: tasmota, topic: heater_meter}}

  - id: lawn
    kind: valve
    driver: {type: tasmota, topic: lawn}
    supplied_by: pump
    verify: {witness: {device: flow, above: 1}, settle: 3s}
    safety: {max_on: 40s, rate: 6/2m, hours: "05:00-22:00"}
  - id: beds
    kind: valve
    driver: {type: gpio, pin: GPIO27, active_low: true}
    supplied_by: pump
    verify: {witness: {device: flow, above: 1}, settle: 3s}
    safety: {max_on: 25s, excludes: [{device: lawn, is: {open: true}}]}
  - id: pump
    kind: motor
    driver: {type: shelly, topic: shellyplus1pm-01}
    safety:
      max_on: 1m
      rate: 10/2m
      requires: [{any: [{device: lawn, is: {open: true}}, {device: beds, is: {open: true}}]}]
  - {id: flow, kind: sensor, class: flow, driver: {type: gpio, pin: GPIO22, pulses_per_litre: 450}}

  # A tank that must not fill while it drains. The drain has no timer of its own.
  - id: fill
    kind: valve
    driver: {type: zigbee2mqtt, topic: Tank/Fill}
    safety: {max_on: 30s, excludes: [{device: drain, is: {open: true}}]}
  - {id: drain, kind: valve, driver: {type: tasmota, topic: drain, timer: false}, safety: {max_on: 2m, min_off: 6s}}

  - id: mister
    kind: valve
    driver: {type: mqtt, command_topic: mist/set, state_topic: mist/state, read: {topic: mist/get}, timer: {command_topic: mist/timer/set, state_topic: mist/timer}}
    safety: {max_on: 15s, rate: 6/1m}
  - {id: tap, kind: valve, driver: {type: homekit, accessory: "1a:2b:3c:4d:5e:02"}, safety: {max_on: 20s, min_off: 5s}}
  - id: winch
    kind: motor
    properties: [on, direction]
    driver: {type: gpio, forward_pin: GPIO20, reverse_pin: GPIO21}
    safety: {max_on: none, rate: 5/1m}
  - id: extractor
    kind: fan
    risk: irreversible
    properties: [on, speed]
    driver: {type: tasmota, topic: extractor}
    safety: {max_on: 45s, range: {speed: [20, 80]}, max_step: {speed: 45}}
  - id: auger
    kind: motor
    properties: [on, speed]
    driver:
      type: mqtt
      command_topic: auger/set
      state_topic: auger/state
      read: {topic: auger/get}
      properties: {speed: {command_topic: auger/speed/set, state_topic: auger/speed}}
    safety: {max_on: 30s, range: {speed: [10, 70]}}

  - id: garage
    preset: garage_door
    driver: {type: gpio, pulse_pin: GPIO23, active_low: true, closed_pin: GPIO24, open_pin: GPIO25, travel: 5s}
    verify: {timeout: 8s}
    safety: {rate: 6/2m}
  - id: gate
    preset: garage_door
    driver: {type: tasmota, topic: gate, closed_switch: 1, open_switch: 2, travel: 5s}
    verify: {timeout: 8s}
    safety: {rate: 6/2m}
  - id: feeder
    preset: feeder
    driver: {type: tasmota, topic: feeder, counter: 1, pulse: 200ms}
    verify: {timeout: 5s}
    safety: {budget: 8 portions/3m}
  - {id: gpio_feeder, preset: feeder, driver: {type: gpio, pin: GPIO5, counter_pin: GPIO6}, safety: {budget: 8 portions/3m}}

  - {id: main_water, preset: main_shutoff, driver: {type: zigbee2mqtt, topic: Cellar/Main valve}, verify: {timeout: 3s}, safety: {rate: 6/2m}}
  - {id: leak, kind: sensor, class: leak, driver: {type: zigbee2mqtt, topic: Cellar/Leak sensor}}

budgets:
  - {devices: [lawn, beds], limit: 15 L/4m, meter: flow}

trips:
  - {id: leak, when: {device: leak, is: {value: true}}, stop: [main_water, pump, fill]}
