name: A pin that another program drives is shut under the emergency stop
config:
  devices:
    - {id: hose, kind: valve, driver: {type: gpio, pin: GPIO27}, safety: {max_on: 10m}}
promises: true
steps:
  - emergency: stop
  - wait: 5s
  - press: hose open=true
  - {wait: 2s, expect: {truly: hose open=false}}
