name: Without a fence, a second copy of an answer does not verify a later write
config:
  devices:
    - {id: lamp, kind: light, driver: {type: tasmota, topic: plain, fence: false}}
promises: true
steps:
  - {network: {duplicate: 30, delay: 600ms, seed: 591}}
  - {fault: lamp reboot}
  - {wait: 437ms}
  - {set: lamp on=false, background: true}
  - {wait: 969ms}
  - {set: lamp on=true, background: true}
  - {wait: 1.396s}
  - {set: lamp on=false, background: true}
  - {wait: 282ms}
  - {set: lamp on=true, background: true}
