name: A shutdown repeats a stop whose own time is as long as its wait
config:
  devices:
    - {id: tap, kind: valve, driver: {type: homekit, accessory: "1a:2b:3c:4d:5e:6f"}, safety: {max_on: 10m}}
steps:
  - set: tap open=true
  - fault: tap deaf for=8s
  - {gateway: stop, expect: {truly: tap open=false}}
