# A garage door. Only a person closes it, unless you add `obstruction_sensor: true`.
kind: cover
class: garage
verify: {timeout: 30s}
safety: {rate: 10/1h, approve: agents}
