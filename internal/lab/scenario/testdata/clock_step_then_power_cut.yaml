name: A step of the clock is not later taken for time without power
config:
  devices:
    - {id: feeder, preset: feeder, driver: {type: gpio, pin: GPIO5, counter_pin: GPIO6}, safety: {budget: 2 portions/24h}}
steps:
  - set: feeder portions=2
  - clock: +30d
  - wait: 5s
  - gateway: power_cut
  - gateway: start
  - clock: sync
  - wait: 5s
  - {set: feeder portions=1, expect: {rule: budget}}
  # Time that truly passed without power does count.
  - gateway: power_cut
  - wait: 25h
  - gateway: start
  - clock: sync
  - wait: 5s
  - set: feeder portions=1
