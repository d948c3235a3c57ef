name: A start that a crash left unverified is shut, though it has no time limit
config:
  devices:
    - {id: winch, kind: motor, driver: {type: tasmota, topic: winch}, safety: {max_on: none}}
promises: true
steps:
  - fault: winch mute
  - {set: winch on=true, background: true}
  - {wait: 100ms, expect: {truly: winch on=true}}
  - gateway: crash
  - {wait: 5s, expect: {truly: winch on=false}}
