name: max_step counts from a write that lands after the reading
config:
  devices:
    - {id: mixer, kind: motor, properties: [on, speed], driver: {type: shelly, topic: shellyplusdimmer-01}, safety: {max_on: 5m, max_step: {speed: 40}}}
promises: true
steps:
  - set: mixer on=true speed=40
  - wait: 20s
  - fault: mixer slow
  - {set: mixer speed=80, background: true}
  - wait: 100ms
  - {set: mixer speed=5, expect: {rule: max_step}}
