name: The emergency stop ends a dose that the gateway drives
config:
  devices:
    - {id: feeder, preset: feeder, driver: {type: gpio, pin: GPIO5, counter_pin: GPIO6}}
promises: true
steps:
  - {set: feeder portions=2, background: true}
  - {wait: 1500ms, expect: {pulses: {feeder: 1}}}
  - emergency: stop
  - {wait: 10s, expect: {pulses: {feeder: 1}}}
  - emergency: resume
  - {set: feeder portions=1, expect: {pulses: {feeder: 2}}}
