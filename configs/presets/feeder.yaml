# A pet feeder. Set the range and the budget to what your animal eats.
kind: dispenser
class: feeder
safety: {range: {portions: [1, 2]}, budget: 6 portions/24h}
