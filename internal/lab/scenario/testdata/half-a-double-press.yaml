name: Half of a double press that meets the gateway's start is no single press
promises: true
config:
  devices:
    - {id: bell, kind: button, driver: {type: gpio, pin: GPIO7, active_low: true}}
steps:
  - {gateway: power_cut}
  - {press: bell double}
