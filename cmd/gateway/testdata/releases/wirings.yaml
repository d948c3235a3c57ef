# One output for each way to wire one. A wiring is stored as text, so an upgrade must spell it as the release did.
data_dir: kept
http: {listen: "${TEST_LISTEN}"}
mqtt: {url: "${TEST_BROKER}"}
devices:
  - {id: tasmota, kind: valve, driver: {type: tasmota, topic: a, relay: 2, timer: false, fence: false}, safety: {max_on: 1m}}
  - {id: tasmota_blind, kind: cover, driver: {type: tasmota, topic: b, shutter: 1}}
  - {id: zigbee, kind: valve, driver: {type: zigbee2mqtt, topic: Garden/Tap, endpoint: l1, read: get}, safety: {max_on: 1m}}
  - {id: shelly, kind: motor, driver: {type: shelly, topic: shellyplus2pm-0a1b2c, channel: 1}, safety: {max_on: 1m}}
  - {id: old_shelly, kind: valve, driver: {type: shelly, topic: shelly1-0A1B2C}, safety: {max_on: 1m}}
  - {id: homekit, kind: valve, driver: {type: homekit, accessory: "1a:2b:3c:4d:5e:02", aid: 2}, safety: {max_on: 1m}}
  - {id: gpio, kind: valve, driver: {type: gpio, pin: GPIO27, active_low: true}, safety: {max_on: 1m}}
  - {id: gpio_motor, kind: motor, driver: {type: gpio, forward_pin: GPIO20, reverse_pin: GPIO21}, safety: {max_on: 1m}}
  - id: mqtt
    kind: valve
    driver: {type: mqtt, command_topic: m/set, state_topic: m/state, read: {topic: m/get}, timer: {command_topic: m/timer/set, state_topic: m/timer}}
    safety: {max_on: 1m}
