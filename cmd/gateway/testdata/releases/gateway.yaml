# The house whose data every release leaves behind. Add to it, but keep what it has.
data_dir: kept
home: {timezone: Europe/Berlin}
http: {listen: "${TEST_LISTEN}"}
mqtt: {url: "${TEST_BROKER}"}
llm: {base_url: "${TEST_SERVICES}/v1", model: scripted}
alerts: [{type: webhook, url: "${TEST_SERVICES}/hook"}]
home_assistant: {discovery: true}
homekit: {listen: "127.0.0.1:0", interfaces: [none0]} # no such interface, so nothing is announced
devices:
  - {id: lamp, kind: light, area: Hall, properties: [on, brightness, color_temp, color], driver: {type: tasmota, topic: lamp}}
  - {id: plug, kind: switch, driver: {type: shelly, topic: shellyplus1-0a1b2c}}
  - {id: fan, kind: fan, properties: [on, speed], driver: {type: tasmota, topic: fan}}
  - {id: blind, kind: cover, driver: {type: tasmota, topic: blind}}
  - {id: door, kind: lock, driver: {type: tasmota, topic: door}}
  - {id: lawn, kind: valve, driver: {type: tasmota, topic: lawn, timer: false}, safety: {max_on: 30m, rate: 1/1h}}
  - {id: beds, kind: valve, driver: {type: zigbee2mqtt, topic: Garden/Beds}, safety: {max_on: 30m}}
  - {id: tap, kind: valve, driver: {type: tasmota, topic: tap}, safety: {max_on: 30m}}
  - {id: pump, kind: motor, driver: {type: tasmota, topic: pump}, safety: {max_on: 30m}}
  - {id: feeder, preset: feeder, driver: {type: tasmota, topic: feeder, counter: 1, pulse: 100ms}, safety: {budget: 3 portions/24h}}
  - {id: leak, kind: sensor, class: leak, driver: {type: tasmota, topic: leak, sensor: Switch1}}
trips:
  - {id: flood, when: {device: leak, is: {value: true}}, stop: [pump]}
routines:
  - {id: dusk, triggers: [{at: "21:00"}], steps: [{device: lamp, set: {on: true}}]}
