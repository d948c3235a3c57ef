name: A clock that is set by hand right after its synchronisation refills no budget
config:
  devices:
    - {id: feeder, preset: feeder, driver: {type: gpio, pin: GPIO5, counter_pin: GPIO6}, safety: {budget: 2 portions/24h}}
steps:
  - set: feeder portions=2
  - gateway: power_cut
  - gateway: start
  - clock: sync
  - clock: +30d
  - wait: 5s
  - {set: feeder portions=1, expect: {rule: budget}}
  - clock: sync
  - wait: 5s
  - {set: feeder portions=1, expect: {rule: budget}}
