# The valve that the whole house depends on. It is open for good, and closing it is the guarded move.
kind: valve
class: main
essential: true
verify: {timeout: 30s}
safety: {max_on: none, rate: 6/1h}
