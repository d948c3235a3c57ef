name: A run that a power cut ends is charged to its budget
config:
  devices:
    - {id: tap, kind: valve, driver: {type: gpio, pin: GPIO17}, safety: {max_on: 30m, budget: 30m/24h}}
steps:
  - set: tap open=true
  - wait: 25m5s
  - gateway: power_cut
  - gateway: start
  - {set: tap open=true for=5m, expect: {rule: budget}}
  - set: tap open=true for=4m
