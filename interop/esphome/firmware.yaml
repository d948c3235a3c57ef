# Real ESPHome firmware for Linux. Each output prints a line that begins with TRUTH, by which the tests judge.
# The test copies timer.yaml out of docs/esphome.md.
packages: [!include timer.yaml]
esphome:
  name: garden
  friendly_name: Garden
  area: Garden
  build_flags: [-O0, -g0]
  devices: [{id: shed, name: Shed}]
host:
logger: {level: WARN}
mdns: {disabled: true}
api: {reboot_timeout: 0s, max_connections: 4}
globals:
  - {id: plug_on, type: bool}
  - {id: tap_open, type: bool}
  - {id: blind_at, type: float}
  - {id: slats_at, type: float}
script:
  - id: truth
    mode: parallel
    parameters: {what: string, value: float}
    then:
      - lambda: 'printf("TRUTH %s %.2f\n", what.c_str(), value); fflush(stdout);'
output:
  - {platform: template, id: pwm, type: float, write_action: [lambda: 'id(truth).execute("lamp", state);']}
  - {platform: template, id: red, type: float, write_action: [lambda: 'id(truth).execute("red", state);']}
  - {platform: template, id: green, type: float, write_action: [lambda: 'id(truth).execute("green", state);']}
  - {platform: template, id: blue, type: float, write_action: [lambda: 'id(truth).execute("blue", state);']}
  - {platform: template, id: cold, type: float, write_action: [lambda: 'id(truth).execute("cold", state);']}
  - {platform: template, id: warm, type: float, write_action: [lambda: 'id(truth).execute("warm", state);']}
  - {platform: template, id: blades, type: float, write_action: [lambda: 'id(truth).execute("fan", state);']}
switch:
  - {platform: template, name: Jam, id: jam, optimistic: true} # makes the plug, the tap and the lock ignore commands
  - platform: template
    name: Plug
    lambda: return id(plug_on);
    turn_on_action: [lambda: 'if (!id(jam).state) id(plug_on) = true; id(truth).execute("plug", id(plug_on));']
    turn_off_action: [lambda: 'if (!id(jam).state) id(plug_on) = false; id(truth).execute("plug", id(plug_on));']
  - platform: template
    name: Plug
    device_id: shed
    optimistic: true
    turn_on_action: [lambda: 'id(truth).execute("shed", 1);']
  - {platform: template, name: Radio, optimistic: true, assumed_state: true}
  - platform: template # it has the light's name
    name: Lamp
    optimistic: true
    turn_on_action: [lambda: 'id(bell).trigger("double_press"); id(leak).publish_state(true); id(soil).publish_state(21.5);']
light:
  - {platform: monochromatic, name: Lamp, output: pwm, default_transition_length: 3s, gamma_correct: 1}
  - platform: rgbww
    name: Strip
    red: red
    green: green
    blue: blue
    cold_white: cold
    warm_white: warm
    cold_white_color_temperature: 6500 K
    warm_white_color_temperature: 2700 K
    gamma_correct: 1
fan:
  - {platform: speed, name: None, output: blades, speed_count: 3}
valve:
  - platform: template
    name: Tap
    id: tap
    lambda: "return id(tap_open) ? VALVE_OPEN : VALVE_CLOSED;"
    open_action: [lambda: 'if (!id(jam).state) id(tap_open) = true; id(truth).execute("tap", id(tap_open));']
    close_action: [lambda: 'if (!id(jam).state) id(tap_open) = false; id(truth).execute("tap", id(tap_open));']
cover:
  - platform: template
    name: Blind
    has_position: true
    lambda: return id(blind_at);
    tilt_lambda: return id(slats_at);
    open_action: [lambda: 'id(truth).execute("blind", id(blind_at) = 1);']
    close_action: [lambda: 'id(truth).execute("blind", id(blind_at) = 0);']
    position_action: [lambda: 'id(truth).execute("blind", id(blind_at) = pos);']
    tilt_action: [lambda: 'id(truth).execute("slats", id(slats_at) = tilt);']
    stop_action: [lambda: 'id(truth).execute("halt", 1);']
  - platform: time_based
    name: Awning
    open_action: [lambda: 'id(truth).execute("awning", 1);']
    close_action: [lambda: 'id(truth).execute("awning", -1);']
    stop_action: [lambda: 'id(truth).execute("awning", 0);']
    open_duration: 60s
    close_duration: 60s
lock:
  - platform: template
    name: Door
    id: door
    lock_action:
      - lambda: id(door).publish_state(LOCK_STATE_LOCKING);
      - delay: 300ms
      - lambda: |-
          id(truth).execute("bolt", !id(jam).state);
          id(door).publish_state(id(jam).state ? LOCK_STATE_JAMMED : LOCK_STATE_LOCKED);
    unlock_action:
      - lambda: id(truth).execute("bolt", 0); id(door).publish_state(LOCK_STATE_UNLOCKED);
sensor:
  - {platform: template, name: Soil, id: soil, device_class: temperature, unit_of_measurement: °C, update_interval: never}
  - {platform: template, name: Air, id: air, unit_of_measurement: °C, lambda: return 18;, update_interval: 500ms}
binary_sensor:
  - {platform: template, name: Leak, id: leak, device_class: moisture}
event:
  - {platform: template, name: Bell, id: bell, event_types: [press, double_press]}
climate:
  - platform: bang_bang
    name: Heating
    sensor: air
    default_target_temperature_low: 16 °C
    default_target_temperature_high: 28 °C
    idle_action: [lambda: 'id(truth).execute("heat", 0);']
    heat_action: [lambda: 'id(truth).execute("heat", 1);']
