name: Cat's breakfast
description: One portion at seven, or up to two hours late after a power cut.
triggers:
  - {at: "07:00", grace: 2h}
steps:
  - {device: feeder, action: dispense, portions: 1}
