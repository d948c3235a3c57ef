name: A machine whose new speed was lost is not started at its old one
config:
  devices:
    - {id: extractor, kind: fan, risk: irreversible, properties: [on, speed], driver: {type: tasmota, topic: extractor, timer: false}, safety: {max_on: 1m, range: {speed: [10, 50]}}}
    - id: auger
      kind: motor
      properties: [on, speed]
      driver:
        type: mqtt
        command_topic: auger/set
        state_topic: auger/state
        read: {topic: auger/get}
        properties: {speed: {command_topic: auger/speed/set, state_topic: auger/speed}}
      safety: {max_on: 1m, range: {speed: [10, 50]}}
promises: true
steps:
  - fault: extractor lossy
  - {set: extractor on=true speed=20, expect: {outcome: failed, starts: {extractor: 0}}}
  - fault: auger lossy
  - {set: auger on=true speed=20, expect: {outcome: failed, starts: {auger: 0}}}
  - heal: extractor
  - heal: auger
  - wait: 1m
  - {set: [extractor on=true speed=20, auger on=true speed=20], expect: {truly: [extractor on=true speed=20, auger on=true speed=20]}}
