name: Restarts, a full disk and a wrong clock lift no limit
config:
  devices:
    - {id: hose, kind: valve, driver: {type: tasmota, topic: hose, timer: false}, safety: {max_on: 10m, rate: 3/1h}}
    - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}
promises: true
steps:
  # A valve that is out of reach at the restart is shut when it comes back.
  - set: hose open=true
  - fault: hose offline
  - gateway: crash
  - {wait: 30s, expect: {truly: hose open=true, alerts: shutoff/hose}}
  - heal: hose
  - {wait: 2s, expect: {truly: hose open=false, alerts: []}}

  # One that was opened by hand while the gateway was down is time-limited too.
  - gateway: stop
  - press: hose open=true
  - gateway: start
  - {wait: 10m5s, expect: {truly: hose open=false}}

  - hold: hose for=5m
  - gateway: crash
  - {set: hose open=true, expect: {rule: hold}}
  - wait: 5m

  - set: hose open=true
  - disk: full
  - set: [hose open=false, lamp on=true]
  - {set: hose open=true, expect: {rule: storage}}
  - disk: ok
  - wait: 10s

  - set: hose open=true
    times: 100
    expect: {outcomes: {denied: 99, verified: 1}}
  - set: hose open=false
  - clock: +2h
  - {set: hose open=true, expect: {rule: rate}}
