name: A stop that did not get through is still owed after a power cut
config:
  devices:
    - {id: pump, kind: motor, driver: {type: tasmota, topic: pump}, safety: {max_on: none}}
steps:
  - set: pump on=true
  - fault: pump deaf
  - {set: pump on=false, background: true}
  - wait: 1s
  - gateway: power_cut
  - heal: pump
  - gateway: start
  - {wait: 5s, expect: {truly: pump on=false}}
