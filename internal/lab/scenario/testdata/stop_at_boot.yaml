name: A shut-off in the first instant of a boot is not aged by the time without power
config:
  devices:
    - {id: tap, kind: valve, driver: {type: tasmota, topic: tap, timer: false}, safety: {max_on: 20m, min_off: 5m}}
steps:
  - set: tap open=true
  - gateway: power_cut
  - wait: 10m
  - gateway: start
  - clock: sync
  - wait: 2s
  - {set: tap open=true, expect: {rule: min_off}}
