package mqttsim

import (
	"math"

	"readback/devices"
)

// levelSwitches reports whether one number is both the level and the switch, as on a Z-Wave dimmer.
func (d *Device) levelSwitches() bool {
	kind := d.body.Device.Kind
	power, level := d.Properties[kind.Power()], d.Properties[kind.Level()]
	return level.CommandTopic != "" && level.CommandTopic == power.CommandTopic && level.Key == power.Key
}

// say is the word for one property of a state.
func (d *Device) say(name devices.Property, state devices.State) any {
	kind := d.body.Device.Kind
	if d.levelSwitches() && (name == kind.Power() || name == kind.Level()) {
		level := state[kind.Level()].Number() * state[kind.Power()].Number()
		return d.Properties[kind.Level()].say(kind.Level(), devices.Number(level))
	}
	return d.Properties[name].say(name, state[name])
}

// addWhites reports a colour temperature as ESPHome's cwww lamps do: as two channels, the brighter one full.
func (d *Device) addWhites(out *outbox, kelvin float64) {
	const gamma = 2.8
	warmest, coldest := 1e6/d.Whites[0], 1e6/d.Whites[1]
	warm := min(max((1e6/kelvin-coldest)/(warmest-coldest), 0), 1)
	topic := d.Properties[devices.ColorTemp].StateTopic
	out.add(Point{StateTopic: topic, Path: "color_mode"}, "cwww")
	for path, share := range map[string]float64{"color.c": 1 - warm, "color.w": warm} {
		out.add(Point{StateTopic: topic, Path: path}, math.Floor(255*math.Pow(share/max(warm, 1-warm), 1/gamma)))
	}
}
