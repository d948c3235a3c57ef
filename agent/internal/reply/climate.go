package reply

import (
	"slices"

	"readback/agent/internal/evidence"
	"readback/devices"
)

// spoken words a property's value in the home's unit.
func (v Voice) spoken(d devices.Device, name devices.Property, value devices.Value) string {
	spec, _ := d.Spec(name)
	return v.Amount(v.speaker().Spoken(spec, value.Number()))
}

// thermostat words the properties that were asked for, or else all. Each has words of its own,
// so that a target is never heard as the room's temperature.
func (v Voice) thermostat(d devices.Device, s devices.State, details []devices.Property) string {
	wanted := slices.DeleteFunc([]devices.Property{devices.HVACMode, devices.Target, devices.Temperature}, func(name devices.Property) bool {
		return !slices.Contains(details, name)
	})
	if len(wanted) == 0 {
		wanted = []devices.Property{devices.HVACMode, devices.Target, devices.Temperature}
	}
	text := ""
	for _, name := range wanted {
		var part string
		switch {
		case s[name].IsZero():
			continue
		case name == devices.HVACMode:
			part = v.Say("mode_" + s[name].String())
		case name == devices.Target:
			part = v.Say("set_to", v.spoken(d, name, s[name]))
		default:
			part = v.Say("reads", v.spoken(d, name, s[name]))
		}
		if text != "" {
			part = v.Say("detail", text, part)
		}
		text = part
	}
	switch {
	case text == "":
		return v.Say("unread")
	case wanted[0] == devices.Target && s[devices.HVACMode] == devices.Text(devices.HVACOff):
		return v.Say("but_off", text)
	}
	return text
}

// boosted adds what comes back, and when.
func (v Voice) boosted(f evidence.Finding, now string) string {
	r := f.Receipt
	if r.Restores.IsZero() {
		return v.Say("goes_back_unknown", v.timed(now, r.For), v.Time(r.Until))
	}
	return v.Say("goes_back", v.timed(now, r.For), v.spoken(f.Status.Device, devices.Target, r.Restores), v.Time(r.Until))
}

// slats words a cover's tilt, after its position if that is asked for too.
func (v Voice) slats(d devices.Device, s devices.State, details []devices.Property) string {
	if s[devices.Tilt].IsZero() {
		return v.Say("unread")
	}
	tilt := v.Say("tilted", figure(s[devices.Tilt].Number()))
	if slices.Contains(details, devices.Position) {
		return v.Say("detail", v.State(d, s), tilt)
	}
	return tilt
}
