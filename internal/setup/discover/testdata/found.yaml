devices:
  # Zigbee
  # DECIDE: this may be a pump or a valve, since its name has "pump".
  # If so, use preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: pond_pump
    name: Pond pump
    kind: switch
    risk: irreversible
    undecided: true
    driver: {type: zigbee2mqtt, topic: pond_pump, base: z2m}

  # Zigbee: Smart circuit breaker
  # DECIDE: this may be a breaker or a contactor, with a whole circuit behind it, since its model has "breaker".
  # If so, add essential: true if it must stay on.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: upstairs_lights
    name: Upstairs lights
    kind: switch
    risk: irreversible
    undecided: true
    driver: {type: zigbee2mqtt, topic: Upstairs lights}

  # Zigbee: Remote smart gas lock
  # DECIDE: this may be a main valve or one that waters, and has no time limit yet, since it is a valve.
  # If so, drop kind and safety, and use preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # Either way, then remove undecided.
  - id: unit_1
    name: Unit 1
    kind: valve
    undecided: true
    driver: {type: zigbee2mqtt, topic: Unit 1}
    safety: {max_on: none}

  # Zigbee: Stove guard
  # DECIDE: this may be a gas shut-off or a cooker, since its model has "Stove".
  # If so, use preset: main_shutoff for a shut-off, and give a cooker safety: {max_on: 1h}.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: unit_2
    name: Unit 2
    kind: switch
    risk: irreversible
    undecided: true
    driver: {type: zigbee2mqtt, topic: Unit 2}

  # Zigbee: Plug
  # DECIDE: this may be something that must stay on, such as a freezer, since its name has "Freezer".
  # If so, add essential: true if it must stay on.
  # Either way, then remove undecided.
  - id: chest_freezer
    name: Chest Freezer
    kind: switch
    undecided: true
    driver: {type: zigbee2mqtt, topic: ChestFreezer}

  # Zigbee: Smart plug (EU)
  - id: smart_plug_b3c4
    name: Smart plug b3c4
    kind: switch
    driver: {type: zigbee2mqtt, topic: "0x00158d0001a2b3c4"}

  # Tasmota
  # DECIDE: this may be a pump or a valve, since its device's name has "Irrigation".
  # If so, use preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: veg_bed
    name: Veg Bed
    kind: switch
    risk: irreversible
    undecided: true
    driver: {type: tasmota, topic: box1}

  # Tasmota
  # DECIDE: this may be a heater or a boiler, since its name has "Boiler".
  # If so, give it safety: {max_on: 2h}, or add essential: true if it must stay on.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: boiler
    name: Boiler
    kind: switch
    risk: irreversible
    undecided: true
    driver: {type: tasmota, topic: box1, relay: 2}

  # Tasmota
  - id: path_lights
    name: Path lights
    kind: switch
    driver: {type: tasmota, topic: box1, relay: 3}

  # Tasmota
  # DECIDE: this may be a door's button, a valve or something else that must not stay on, since its PulseTime is 5.
  # If so, use the preset that fits it.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: plug_3
    name: Plug 3
    kind: switch
    risk: irreversible
    undecided: true
    driver: {type: tasmota, topic: box2}

  # Tasmota
  - id: shelf_1
    name: Shelf 1
    kind: light
    properties: [on, brightness]
    driver: {type: tasmota, topic: box3, light: channel}

  # Tasmota
  - id: shelf_2
    name: Shelf 2
    kind: light
    properties: [on, brightness]
    driver: {type: tasmota, topic: box3, relay: 2, light: channel}

  # Tasmota
  - id: clamps_power_1
    name: Clamps power 1
    kind: sensor
    class: power
    driver: {type: tasmota, topic: box7, sensor: ENERGY.Power.0, total: ENERGY.Total.0}

  # Tasmota
  - id: clamps_power_2
    name: Clamps power 2
    kind: sensor
    class: power
    driver: {type: tasmota, topic: box7, sensor: ENERGY.Power.1, total: ENERGY.Total.1}

  # Tasmota
  - id: slatted_blind
    name: Slatted blind
    kind: cover
    driver: {type: tasmota, topic: slats, tilt: [-90, 90]}

  # Tasmota
  - id: slatted_blind_button_2
    name: Slatted blind button 2
    kind: button
    driver: {type: tasmota, topic: slats, button: 2}

  # Shelly: Plus1PM
  # DECIDE: this may be a pump or a valve, since its name has "pump".
  # If so, use preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: well_pump
    name: Well pump
    kind: switch
    risk: irreversible
    undecided: true
    driver: {type: shelly, topic: home/pump}

  # Shelly: Plus1PM
  - id: well_pump_power
    name: Well pump power
    kind: sensor
    class: power
    driver: {type: shelly, topic: home/pump}

  # Shelly
  # DECIDE: this may be a breaker or a contactor, with a whole circuit behind it, since its component has "breaker".
  # If so, add essential: true if it must stay on.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: panel
    name: Panel
    kind: switch
    risk: irreversible
    undecided: true
    driver: {type: shelly, topic: panel, component: cb}

  # Shelly
  # DECIDE: this may be something that must stay on, since it is set to switch on by itself.
  # If so, add essential: true if it must stay on.
  # Either way, then remove undecided.
  - id: plug4
    name: Plug4
    kind: switch
    undecided: true
    driver: {type: shelly, topic: plug4}

  # Shelly
  - id: shelly_plus2pm_eedd
    name: Shelly plus2pm eedd
    kind: cover
    driver: {type: shelly, topic: shellies/shellyplus2pm-ffeedd}

  # Shelly Gen1
  - id: shelly_em3_1b2c_power_1
    name: Shelly em3 1B2C power 1
    kind: sensor
    class: power
    driver: {type: shelly, topic: shellies/shellyem3-0A1B2C, component: emeter}

  # Shelly Gen1
  - id: shelly_em3_1b2c_power_2
    name: Shelly em3 1B2C power 2
    kind: sensor
    class: power
    driver: {type: shelly, topic: shellies/shellyem3-0A1B2C, component: emeter, channel: 1}

  # Shelly Gen1
  - id: shelly_em3_1b2c_power_3
    name: Shelly em3 1B2C power 3
    kind: sensor
    class: power
    driver: {type: shelly, topic: shellies/shellyem3-0A1B2C, component: emeter, channel: 2}

  # Shelly Gen1
  # DECIDE: this may be a breaker or a contactor, with a whole circuit behind it, since its purpose has "contactor".
  # If so, add essential: true if it must stay on.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: shelly_em3_1b2c
    name: Shelly em3 1B2C
    kind: switch
    risk: irreversible
    undecided: true
    driver: {type: shelly, topic: shellies/shellyem3-0A1B2C}

  # Shelly Gen1
  - id: shelly_flood_5566
    name: Shelly flood 5566
    kind: sensor
    class: leak
    driver: {type: shelly, topic: shellies/shellyflood-445566, sensor: sensor/flood, sleepy: true}

  # Shelly Gen1
  - id: shelly_gas_4e5f
    name: Shelly gas 4E5F
    kind: sensor
    class: gas
    driver: {type: shelly, topic: shellies/shellygas-3D4E5F, sensor: sensor/gas}

  # Shelly Gen1
  - id: shelly_ix3_1b2d_button_2
    name: Shelly ix3 1B2D button 2
    kind: button
    driver: {type: shelly, topic: shellies/shellyix3-0A1B2D, channel: 1}

  # Shelly Gen1: SHPLG-S
  - id: shelly_plug_s_1b2c
    name: Shelly plug s 1B2C
    kind: switch
    driver: {type: shelly, topic: shellies/shellyplug-s-0A1B2C}

  # Shelly Gen1
  - id: shelly_switch25_2233
    name: Shelly switch25 2233
    kind: cover
    driver: {type: shelly, topic: shellies/shellyswitch25-112233}

  # Shelly Gen1
  - id: shelly_trv_1b2c
    name: Shelly trv 1B2C
    kind: thermostat
    driver: {type: shelly, topic: shellies/shellytrv-0A1B2C}

  # Home Assistant discovery
  # Its mode is left out, as it has no plain topics of its own.
  - id: sunroom_heat_pump
    name: Sunroom heat pump
    kind: thermostat
    driver: {type: mqtt, command_topic: sun/set, state_topic: sun/state, path: set, format: fahrenheit}

  # Home Assistant discovery
  # It names no stop word, so it has no stop. If it obeys one, add it, like stop: {topic: ..., payload: STOP}.
  # DECIDE: this may be a door or a gate, which only a person may close, since its name has "Gate".
  # If so, keep its class, or remove that if it is a blind.
  # Either way, then remove undecided.
  - id: gate
    name: Gate
    kind: cover
    class: gate
    undecided: true
    driver: {type: mqtt, command_topic: g/pos/set, state_topic: g/pos, range: [255, 0], motion: {state_topic: g/state}}

  # Home Assistant discovery
  - id: side_door
    name: Side door
    kind: cover
    class: door
    driver: {type: mqtt, state_topic: side, states: {"0": closed, "100": open}, pulse: {topic: side/set, payload: go}}

  # Home Assistant discovery
  # It names no stop word, so it has no stop. If it obeys one, add it, like stop: {topic: ..., payload: STOP}.
  - id: venetian_blind
    name: Venetian blind
    kind: cover
    class: blind
    properties: [position, tilt]
    driver: {type: mqtt, command_topic: ven/set, state_topic: ven/pos, properties: {tilt: {command_topic: ven/tilt/set, state_topic: ven/tilt, range: [0, 180]}}}

  # Home Assistant discovery
  # DECIDE: this may be a main valve or one that waters, and has no time limit yet, since it is a valve.
  # If so, drop kind and safety, and use preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # Either way, then remove undecided.
  - id: herb_bed
    name: Herb bed
    kind: valve
    undecided: true
    driver: {type: mqtt, command_topic: b/set, state_topic: b/state, availability: {state_topic: b/status}}
    safety: {max_on: none}

  # Home Assistant discovery
  - id: herb_bed_wet
    name: Herb bed Wet
    kind: sensor
    class: leak
    driver: {type: mqtt, state_topic: b/wet, states: {"false": OFF, "true": ON}, availability: {state_topic: b/status}}

  # Home Assistant discovery
  - id: doorbell
    name: Doorbell
    kind: button
    driver: {type: mqtt, state_topic: bell/event}

  # Home Assistant discovery
  # DECIDE: this may be a pump or a valve, since it reaches the same output as Aux 1.
  # If so, use preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: circulation_fan
    name: Circulation fan
    kind: fan
    risk: irreversible
    undecided: true
    driver: {type: mqtt, command_topic: aq/1/set, state_topic: aq/1, values: {"false": "0", "true": "1"}, states: {"false": "0", "true": "1"}}

  # Home Assistant discovery
  - id: front
    name: Front
    kind: lock
    driver: {type: mqtt, command_topic: l/set, state_topic: l}

  # Home Assistant discovery
  - id: radio
    name: Radio
    kind: switch
    driver: {type: mqtt, command_topic: zwave/Radio/37/0/targetValue/set, state_topic: zwave/Radio/37/0/currentValue, path: value, values: {"false": "false", "true": "true"}, states: {"false": "false", "true": "true"}, availability: {state_topic: zwave/Radio/status, path: value, states: {"false": "false", "true": "true"}}, depends_on: [{state_topic: zwave/_CLIENTS/ZWAVE_GATEWAY-ui/status, path: value, states: {"false": "false", "true": "true"}}, {state_topic: zwave/driver/status, states: {"false": "false", "true": "true"}}], zwave: {api: zwave/_CLIENTS/ZWAVE_GATEWAY-ui/api, node: 4, command_class: 37, property: currentValue}}

  # Home Assistant discovery
  # DECIDE: this may be a pump or a valve, since its icon has "pump".
  # If so, use preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: aux_1
    name: Aux 1
    kind: switch
    risk: irreversible
    undecided: true
    driver: {type: mqtt, command_topic: aq/1/set, state_topic: aq/1, values: {"false": "0", "true": "1"}, states: {"false": "0", "true": "1"}}

  # Home Assistant discovery
  # DECIDE: this may be a heater or a boiler, since its name has "Heater".
  # If so, give it safety: {max_on: 2h}, or add essential: true if it must stay on.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: heater
    name: Heater
    kind: switch
    risk: irreversible
    undecided: true
    driver: {type: mqtt, command_topic: r/set, state_topic: r, path: out.a, values: {"false": "0", "true": "1"}, states: {"false": "0", "true": "1"}, availability: {state_topic: r/up, states: {"false": no, "true": yes}}}

  # Home Assistant discovery
  # DECIDE: this may be a main valve or one that waters, and has no time limit yet, since it is a valve.
  # If so, drop kind and safety, and use preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # Either way, then remove undecided.
  - id: drip_line
    name: Drip line
    kind: valve
    undecided: true
    properties: [open, position]
    driver: {type: mqtt, command_topic: drip/set, state_topic: drip, values: {"false": "0", "true": "100"}, properties: {position: {}}}
    safety: {max_on: none}

  # Home Assistant discovery
  - id: keypad_button_1
    name: Keypad button 1
    kind: button
    driver: {type: mqtt, state_topic: pad/action, states: {hold: 1L, single: 1S}}

  # Home Assistant discovery
  - id: keypad_button_2
    name: Keypad button 2
    kind: button
    driver: {type: mqtt, state_topic: pad/action, states: {single: 2S}}

  # Home Assistant discovery
  - id: attic_fan
    name: Attic fan
    kind: fan
    area: Attic
    properties: [on, speed]
    driver: {type: mqtt, command_topic: f/set, state_topic: f, properties: {speed: {command_topic: f/pct/set, state_topic: f/pct, range: [0, 3]}}, echo: true}

  # Tasmota
  - id: bedroom_ceiling_light
    name: Bedroom ceiling light
    kind: light
    area: Bedroom
    driver: {type: tasmota, topic: box5}

  # Tasmota
  - id: bedroom_ceiling_fan
    name: Bedroom ceiling fan
    kind: fan
    area: Bedroom
    properties: [on, speed]
    driver: {type: tasmota, topic: box5, ifan: true}

  # Zigbee: Acme L1
  - id: buro_lamp
    name: Büro Lamp
    kind: light
    area: Büro
    floor: Upstairs
    properties: [on, brightness, color_temp]
    driver: {type: zigbee2mqtt, topic: Upstairs/Büro/Lamp, base: z2m, kelvin: [2202, 4000]}

  # Home Assistant discovery
  - id: dining_lamp
    name: Dining Lamp
    kind: light
    area: Dining room
    properties: [on, brightness]
    driver: {type: mqtt, command_topic: zwave/Dining-Lamp/38/0/targetValue/set, state_topic: zwave/Dining-Lamp/38/0/currentValue, path: value, values: {"false": "0", "true": "255"}, properties: {brightness: {path: value, range: [0, 99]}}, availability: {state_topic: zwave/Dining-Lamp/status, path: value, states: {"false": "false", "true": "true"}}, depends_on: [{state_topic: zwave/_CLIENTS/ZWAVE_GATEWAY-ui/status, path: value, states: {"false": "false", "true": "true"}}, {state_topic: zwave/driver/status, states: {"false": "false", "true": "true"}}], zwave: {api: zwave/_CLIENTS/ZWAVE_GATEWAY-ui/api, node: 5, command_class: 38, property: currentValue}}

  # Zigbee: Curtain motor
  # DECIDE: this may be a door or a gate, which only a person may close, since its name has "Driveway".
  # If so, keep its class, or remove that if it is a blind.
  # Either way, then remove undecided.
  - id: driveway
    name: Driveway
    kind: cover
    class: gate
    area: Driveway
    undecided: true
    driver: {type: zigbee2mqtt, topic: Driveway}

  # Home Assistant discovery
  # Its stop word also moves it, so it has no stop.
  - id: garage_door
    name: Garage Door
    kind: cover
    class: garage
    area: Garage
    driver: {type: mqtt, command_topic: gdo/set, state_topic: gdo, values: {"0": down, "100": up}, states: {"0": closed, "100": open}}

  # Tasmota: Sonoff 4CH
  # DECIDE: this may be a pump or a valve, since its name has "Sprinkler".
  # If so, use preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: sprinkler
    name: Sprinkler
    kind: switch
    area: Garden
    risk: irreversible
    undecided: true
    driver: {type: tasmota, topic: garden, full_topic: home/112233/%topic%/%prefix%/, state_text: [AUS, AN]}

  # Tasmota: Sonoff 4CH
  # DECIDE: this may be a pump or a valve, since its name has "Garden".
  # If so, use preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: garden_box_2
    name: Garden box 2
    kind: switch
    area: Garden
    risk: irreversible
    undecided: true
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

  # Shelly
  - id: hall_radiator
    name: Hall radiator
    kind: thermostat
    area: Hall
    driver: {type: shelly, topic: shellywalldisplay-0a1b2e, component: blutrv, channel: 201}

  # Shelly
  - id: hall_key
    name: Hall key
    kind: button
    area: Hall
    driver: {type: shelly, topic: shellywalldisplay-0a1b2e}

  # Shelly
  - id: hall_thermostat
    name: Hall thermostat
    kind: thermostat
    area: Hall
    driver: {type: shelly, topic: shellywalldisplay-0a1b2e}

  # Shelly Gen1
  - id: hall_dimmer
    name: Hall dimmer
    kind: light
    area: Hall
    properties: [on, brightness]
    driver: {type: shelly, topic: shellies/hall-dimmer}

  # Zigbee: Sensor
  - id: hallway_motion
    name: Hallway Motion
    kind: sensor
    class: occupancy
    area: Hallway
    driver: {type: zigbee2mqtt, topic: Hallway Motion}

  # Zigbee: Sensor
  - id: hallway_temperature
    name: Hallway temperature
    kind: sensor
    class: temperature
    unit: °C
    area: Hallway
    driver: {type: zigbee2mqtt, topic: Hallway Motion}

  # Tasmota
  - id: kids_light
    name: Kid's Light
    kind: light
    area: Kids' room
    properties: [on, brightness, color]
    driver: {type: tasmota, topic: box4, light: rgb}

  # Tasmota
  - id: kids_light_white
    name: Kid's Light white
    kind: light
    area: Kids' room
    properties: [on, brightness, color_temp]
    driver: {type: tasmota, topic: box4, relay: 2, light: white}

  # Zigbee
  - id: kitchen_window
    name: Kitchen window
    kind: sensor
    class: window
    area: Kitchen
    driver: {type: zigbee2mqtt, topic: Kitchen window, base: z2m}

  # Home Assistant discovery
  - id: landing_carbon_monoxide
    name: Landing carbon monoxide
    kind: sensor
    class: carbon_monoxide
    area: Landing
    driver: {type: mqtt, state_topic: co, states: {"false": OFF, "true": ON}}

  # Zigbee: Alarm
  - id: loft_carbon_monoxide
    name: Loft carbon monoxide
    kind: sensor
    class: carbon_monoxide
    area: Loft
    driver: {type: zigbee2mqtt, topic: Loft}

  # Zigbee: Waterproof outdoor plug
  - id: outside_lamp
    name: Outside lamp
    kind: switch
    area: Outside
    driver: {type: zigbee2mqtt, topic: Outside lamp}

  # Tasmota
  - id: outside_temperature
    name: Outside temperature
    kind: sensor
    class: temperature
    area: Outside
    driver: {type: tasmota, topic: box6, sensor: SI7021.Temperature, sleepy: true}

  # Home Assistant discovery
  - id: patio_door_blind
    name: Patio door blind
    kind: cover
    area: Patio
    driver: {type: mqtt, command_topic: blind/set, state_topic: blind, values: {"0": CLOSE, "100": OPEN}, states: {"0": closed, "100": open}, stop: {topic: blind/set, payload: HALT}}

  # Tasmota: Bulb - id: x
  - id: porch_main_1
    name: 'Porch: "main" #1'
    kind: light
    area: Porch
    properties: [on, brightness, color_temp, color]
    driver: {type: tasmota, topic: porch}

  # Zigbee: Sounder
  # DECIDE: this may be a siren, since its name has "siren".
  # If so, give it safety: {max_on: 5m}.
  # Either way, then remove undecided, and risk too if it is harmless.
  - id: shed_siren
    name: Shed siren
    kind: switch
    area: Shed
    risk: irreversible
    undecided: true
    driver: {type: zigbee2mqtt, topic: Shed}

  # Zigbee: Fan
  - id: study_fan
    name: Study fan
    kind: fan
    area: Study
    driver: {type: zigbee2mqtt, topic: Study}

  # Home Assistant discovery
  - id: study_heating
    name: Study heating
    kind: thermostat
    area: Study
    properties: [target, mode, temperature]
    step: 0.1
    driver: {type: mqtt, command_topic: study/target/set, state_topic: study/target, properties: {mode: {command_topic: study/mode/set, state_topic: study/mode, values: {heat: heat, off: off}}, temperature: {state_topic: study/room}}}

  # Home Assistant discovery: Espressif
  - id: desk
    name: Desk
    kind: light
    area: Study
    properties: [on, brightness, color_temp]
    driver: {type: mqtt, command_topic: esp/light/desk/command, state_topic: esp/light/desk/state, key: state, path: state, properties: {brightness: {range: [0, 255]}, color_temp: {}}, availability: {state_topic: esp/status}, kelvin: [2702, 6536]}

  # Zigbee
  # It cannot be asked; gateway doctor says what evidence it gives.
  - id: switch_1
    name: 客厅灯 1
    kind: switch
    area: 客厅
    driver: {type: zigbee2mqtt, topic: 客厅灯, base: z2m, endpoint: l1}

# Left out:
#   0x01: Zigbee2MQTT does not support it, or has it disabled
#   Den radiator: discovery has no mapping for its thermostat
#   Outside: it does not say what these measure, so add them by hand with sensor and a class: ANALOG
#   Well pump: discovery has no mapping for its input:0
#   panel: discovery has no mapping for its voltmeter:0
#   Feed: it is a button, which does not say what it moves; if it works a door or a feeder, map it as a pulse with the mqtt driver
#   Den thermostat: it is a climate entity without a single target temperature
#   Tank: it does not name its unit, and its range does not fit a room in °C; map it by hand with the mqtt driver
#   Fancy: its value_template does more than pick a value; map it by hand with the mqtt driver
#   homeassistant/switch/broken/config: it is not a discovery message
#   Tank: it is a water_heater entity, and discovery has no mapping for a set point
#   Signal: these are its settings or diagnostics: Signal
#   Home Assistant entities: 4: they are the gateway's own, or repeat a Zigbee, Tasmota, Shelly or ESPHome device
#   $ {HOME} risk: x smoke: a topic or a payload of it would be read as an environment variable
#   Shed lock: shed_lock is irreversible and can give no evidence; add a sensor to its driver, or accept that with unverified: true
