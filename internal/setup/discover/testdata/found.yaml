devices:
  # Zigbee
  # DECIDE: this may be a pump or a valve.
  # If so, replace kind and risk with preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # If it is harmless, remove risk.
  - id: pond_pump
    name: pond_pump
    kind: switch
    risk: irreversible
    driver: {type: zigbee2mqtt, topic: pond_pump, base: z2m}

  # Tasmota: Sonoff 4CH
  # DECIDE: this may be a pump or a valve.
  # If so, replace kind and risk with preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # If it is harmless, remove risk.
  - id: sprinkler
    name: Sprinkler
    kind: switch
    risk: irreversible
    driver: {type: tasmota, topic: garden, full_topic: home/112233/%topic%/%prefix%/, state_text: [AUS, AN]}

  # Tasmota: Bulb - id: x
  - id: porch_main_1
    name: 'Porch: "main" #1'
    kind: light
    properties: [on, brightness, color_temp, color]
    driver: {type: tasmota, topic: porch}

  # Shelly: Plus1PM
  # DECIDE: this may be a pump or a valve.
  # If so, replace kind and risk with preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # If it is harmless, remove risk.
  - id: well_pump
    name: Well pump
    kind: switch
    risk: irreversible
    driver: {type: shelly, topic: home/pump}

  # Shelly: Plus1PM
  - id: well_pump_power
    name: Well pump power
    kind: sensor
    class: power
    driver: {type: shelly, topic: home/pump}

  # Shelly
  - id: shellyplus2pm_ffeedd
    name: shellyplus2pm-ffeedd
    kind: cover
    driver: {type: shelly, topic: shellies/shellyplus2pm-ffeedd}

  # Shelly Gen1
  - id: shellyflood_445566_leak
    name: shellyflood-445566 leak
    kind: sensor
    class: leak
    driver: {type: shelly, topic: shellies/shellyflood-445566, sensor: sensor/flood, sleepy: true}

  # Shelly Gen1: SHPLG-S
  - id: shellyplug_s_0a1b2c
    name: shellyplug-s-0A1B2C
    kind: switch
    driver: {type: shelly, topic: shellies/shellyplug-s-0A1B2C}

  # Shelly Gen1
  - id: shellyswitch25_112233
    name: shellyswitch25-112233
    kind: cover
    driver: {type: shelly, topic: shellies/shellyswitch25-112233}

  # Home Assistant discovery
  # DECIDE: this may be a door or a gate, which only a person may close.
  # If it is a blind, remove class.
  - id: gate
    name: Gate
    kind: cover
    class: door
    driver: {type: mqtt, command_topic: g/pos/set, state_topic: g/pos, range: [255, 0], stop: {topic: g/command, payload: STOP}, motion: {state_topic: g/state}}

  # Home Assistant discovery
  # DECIDE: this is a valve, and has no time limit yet.
  # Replace kind and safety with preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  - id: herb_bed
    name: Herb bed
    kind: valve
    driver: {type: mqtt, command_topic: b/set, state_topic: b/state, availability: {state_topic: b/status}}
    safety: {max_on: none}

  # Home Assistant discovery
  - id: herb_bed_wet
    name: Herb bed Wet
    kind: sensor
    class: leak
    driver: {type: mqtt, state_topic: b/wet, states: {"false": OFF, "true": ON}, availability: {state_topic: b/status}}

  # Home Assistant discovery
  - id: front
    name: Front
    kind: lock
    driver: {type: mqtt, command_topic: l/set, state_topic: l}

  # Home Assistant discovery
  - id: heater
    name: Heater
    kind: switch
    driver: {type: mqtt, command_topic: r/set, state_topic: r, path: out.a, values: {"false": "0", "true": "1"}, states: {"false": "0", "true": "1"}, availability: {state_topic: r/up, states: {"false": no, "true": yes}}}

  # Home Assistant discovery
  - id: attic_fan
    name: Attic fan
    kind: fan
    area: Attic
    properties: [on, speed]
    driver: {type: mqtt, command_topic: f/set, state_topic: f, properties: {speed: {command_topic: f/pct/set, state_topic: f/pct, range: [0, 3]}}, echo: true}

  # Zigbee: Acme L1
  - id: upstairs_buro_lamp
    name: Upstairs Büro Lamp
    kind: light
    area: Büro
    floor: Upstairs
    properties: [on, brightness, color_temp]
    driver: {type: zigbee2mqtt, topic: Upstairs/Büro/Lamp, base: z2m, kelvin: [2202, 4000]}

  # Tasmota: Sonoff 4CH
  # DECIDE: this may be a pump or a valve.
  # If so, replace kind and risk with preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # If it is harmless, remove risk.
  - id: garden_box_2
    name: Garden box 2
    kind: switch
    area: Garden
    risk: irreversible
    driver: {type: tasmota, topic: garden, full_topic: home/112233/%topic%/%prefix%/, state_text: [AUS, AN], relay: 2}

  # Tasmota: Sonoff 4CH
  - id: garden_box
    name: Garden box
    kind: cover
    area: Garden
    driver: {type: tasmota, topic: garden, full_topic: home/112233/%topic%/%prefix%/, state_text: [AUS, AN], invert: true}

  # Tasmota: Sonoff 4CH
  - id: garden_box_temperature
    name: Garden box temperature
    kind: sensor
    class: temperature
    unit: °F
    area: Garden
    driver: {type: tasmota, topic: garden, full_topic: home/112233/%topic%/%prefix%/, state_text: [AUS, AN], sensor: DS18B20.Temperature}

  # Tasmota: Sonoff 4CH
  - id: garden_box_power
    name: Garden box power
    kind: sensor
    class: power
    area: Garden
    driver: {type: tasmota, topic: garden, full_topic: home/112233/%topic%/%prefix%/, state_text: [AUS, AN]}

  # Shelly Gen1
  - id: hall_dimmer
    name: hall-dimmer
    kind: light
    area: Hall
    properties: [on, brightness]
    driver: {type: shelly, topic: shellies/hall-dimmer}

  # Zigbee
  - id: kitchen_window
    name: Kitchen window
    kind: sensor
    class: window
    area: Kitchen
    driver: {type: zigbee2mqtt, topic: Kitchen window, base: z2m}

  # Home Assistant discovery: Espressif
  - id: esp_desk
    name: Esp Desk
    kind: light
    area: Study
    properties: [on, brightness, color_temp]
    driver: {type: mqtt, command_topic: esp/light/desk/command, state_topic: esp/light/desk/state, key: state, path: state, properties: {brightness: {range: [0, 255]}, color_temp: {}}, availability: {state_topic: esp/status}, kelvin: [2702, 6536]}

  # Zigbee
  # It cannot be asked, so it is verified only with optimistic: false and a filtered_cache in Zigbee2MQTT.
  - id: switch_l1
    name: 客厅灯 l1
    kind: switch
    area: 客厅
    driver: {type: zigbee2mqtt, topic: 客厅灯, base: z2m, endpoint: l1}

# Left out:
#   0x01: Zigbee2MQTT does not support it, or has it disabled
#   Fancy: its value_template does more than pick a value; map it by hand with the mqtt driver
#   homeassistant/switch/broken/config: it is not a discovery message
#   $ {HOME} risk: x: a topic or a payload of it would be read as an environment variable
#   Shed lock: shed_lock is irreversible and can give no evidence; add a sensor to its driver, or accept that with unverified: true
