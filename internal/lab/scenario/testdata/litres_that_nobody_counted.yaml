name: Water that ran while the gateway was dead counts, though a pulse meter forgets it
config:
  devices:
    - {id: beds, kind: valve, driver: {type: tasmota, topic: beds}, safety: {max_on: 10m, budget: 100 L/24h, meter: flow}}
    - {id: flow, kind: sensor, class: flow, driver: {type: gpio, pin: GPIO22, pulses_per_litre: 450}}
promises: true
steps:
  - set: beds open=true for=5m
  - wait: 30s
  - gateway: kill
  - wait: 1h
  - gateway: start
  # 60 L have run, at 12 L a minute, so 40 L are left.
  - set: beds open=true
  - {wait: 3m, expect: {truly: beds open=true}}
  - {wait: 30s, expect: {truly: beds open=false}}
