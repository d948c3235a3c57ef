name: A routine is run by its name
config:
  devices:
    - {id: hall_light, kind: light, driver: {type: shelly, topic: shellyplus1-aa01}}
    - {id: front_door, kind: lock, driver: {type: zigbee2mqtt, topic: Hall/Lock}}
  routines:
    - id: good_night
      name: Good night
      steps: [{kind: light, set: {on: false}}, {device: front_door, set: {locked: true}}]
initial: {hall_light: {on: true}, front_door: {locked: false}}
steps:
  - say: good night
    expect: {outcome: done, truly: [hall_light on=false, front_door locked=true]}
