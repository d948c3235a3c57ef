name: A light that lies, and a valve that outlives the gateway
config:
  devices:
    - {id: porch_light, kind: light, driver: {type: tasmota, topic: porch}}
    - {id: garden_valve, preset: irrigation_zone, driver: {type: tasmota, topic: garden}}
steps:
  - say: turn on the porch light
    expect: {truly: porch_light on=true}
  - press: porch_light on=false
  - wait: 1s
    expect:
      events: {porch_light: [on=true by write, on=false by external]}

  - fault: porch_light reverts
  - set: porch_light on=true
    expect: {outcome: failed, events: {porch_light: []}}

  - set: garden_valve open=true for=10m
  - gateway: kill
  - wait: 11m
    expect: {truly: garden_valve open=false}
