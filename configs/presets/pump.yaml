# A pump. Add `requires`, or `supplied_by` on its zones, so that it never runs against shut valves.
kind: motor
class: pump
safety: {max_on: 1h, rate: 6/1h}
