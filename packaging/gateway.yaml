# After a change: gateway check && sudo systemctl reload readback
# Changes to http, gpio and the broker need: sudo systemctl restart readback
# The guide is /usr/share/doc/readback/raspberry-pi.md.

# The service may write only here.
data_dir: /var/lib/readback

# For a phone, listen on every network and say how the phone reaches this machine:
# http: {listen: ":8470", public_url: "http://pi.local:8470"}

# Replace the empty list with your devices:
#   - id: porch_light
#     kind: light
#     driver: {type: gpio, pin: GPIO17, active_low: true}
devices: []
