name: Water the zones in turn
aliases: [water the garden, 浇花园]
description: Water the lawn and then the beds, unless it rains.
params:
  lawn: {type: duration, default: 10m, min: 10s, max: 30m}
  beds: {type: duration, default: 5m, min: 10s, max: 15m}
triggers:
  - {at: sunrise, days: [mon, thu], grace: 1h}
guard: {device: rain, is: {value: false}}
steps:
  # A step with `for` lasts until the zone is verifiably shut again. The pump follows its zones.
  - device: zone_lawn
    set: {open: true}
    for: $lawn
    fallback:
      - notify: The lawn did not get its water. Going on with the beds.
      - wait: 1m # a start that failed may still land, and the beds stay barred while it can
  - device: zone_beds
    set: {open: true}
    for: $beds
cleanup:
  - {devices: [zone_lawn, zone_beds], set: {open: false}}
