# A valve that waters one part of a garden.
kind: valve
class: irrigation
safety: {max_on: 30m, rate: 6/1h}
