name: The rest counts from the true stop when the device's timer did not end the run
config:
  devices:
    - {id: pump, kind: motor, driver: {type: tasmota, topic: pump}, safety: {max_on: 10m, min_off: 5m}}
steps:
  - set: pump on=true
  - wait: 9m
  - gateway: kill
  - fault: pump reboot
  - wait: 8m
  - {expect: {truly: pump on=true}}
  - gateway: start
  - {wait: 5s, expect: {truly: pump on=false}}
  - {set: pump on=true, expect: {rule: min_off}}
