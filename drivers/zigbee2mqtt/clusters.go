package zigbee2mqtt

import (
	"math"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
)

// The values of lightingColorCtrl's colorMode.
const (
	modeXY    = 1
	modeWhite = 2
)

// queries lists the Zigbee reads that show the device's state.
func (d *Driver) queries() []query {
	one := func(cluster string, attributes ...string) query {
		return query{Cluster: cluster, Attributes: attributes}
	}
	switch d.device.Kind {
	case devices.Cover:
		return []query{one("closuresWindowCovering", "currentPositionLiftPercentage")}
	case devices.Lock:
		return []query{one("closuresDoorLock", "lockState")}
	case devices.Sensor:
		return []query{one("haElectricalMeasurement", "activePower")}
	}
	var list []query
	d.mu.Lock()
	if time.Now().Before(d.timer.ends) {
		list = append(list, query{Cluster: "genOnOff", Attributes: []string{"onTime"}, optional: true})
	}
	d.mu.Unlock()
	list = append(list, one("genOnOff", "onOff"))
	if d.device.Has(d.device.Kind.Level()) {
		list = append(list, one("genLevelCtrl", "currentLevel"))
	}
	var color []string
	if d.device.Has(devices.ColorTemp) {
		color = append(color, "colorTemperature")
		// A lamp that shows a colour keeps its last white.
		if _, colored := d.bridge.node(d.cfg.Topic).gettable[d.cfg.key("color")]; colored && !d.device.Has(devices.Color) {
			color = append(color, "colorMode")
		}
	}
	if d.device.Has(devices.Color) {
		color = append(color, "colorMode", "currentX", "currentY")
	}
	if len(color) > 0 {
		list = append(list, one("lightingColorCtrl", color...))
	}
	return list
}

// decodeRaw reads attributes in Zigbee's own units.
func (d *Driver) decodeRaw(values talk.Object) devices.State {
	state := devices.State{}
	switch d.device.Kind {
	case devices.Cover:
		if lift, ok := values.Between("currentPositionLiftPercentage", 0, 100); ok {
			if !d.cfg.Invert {
				lift = 100 - lift
			}
			state[devices.Position] = devices.Number(lift)
		}
	case devices.Lock:
		if code, ok := values.Between("lockState", 0, 2); ok && code == 0 {
			state[devices.Locked] = d.halfLocked()
		} else if ok {
			state[devices.Locked] = devices.Bool(code == 1)
		}
	case devices.Sensor:
		if raw, ok := values.Number("activePower"); ok {
			d.mu.Lock()
			defer d.mu.Unlock()
			state[devices.Measured] = devices.Number(d.meter.watts(raw))
		}
	default:
		d.decodeOutput(values, state)
	}
	return state
}

func (d *Driver) decodeOutput(values talk.Object, state devices.State) {
	on, _ := talk.Field[devices.Value](values, "onOff")
	if on.Type() == devices.TypeBool || on == devices.Number(0) || on == devices.Number(1) {
		state[d.device.Kind.Power()] = devices.Bool(on.Number() == 1)
		d.noteOnTime(on.Number() == 1, values)
	}
	if level, ok := levelAt(values, "currentLevel"); ok {
		state[d.device.Kind.Level()] = level
	}
	if kelvin, ok := kelvinAt(values, "colorTemperature"); ok {
		state[devices.ColorTemp] = kelvin
	}
	x, hasX := values.Between("currentX", 0, math.MaxUint16)
	y, hasY := values.Between("currentY", 0, math.MaxUint16)
	mode, hasMode := values.Number("colorMode")
	if hasX && hasY && (!hasMode || mode == modeXY) {
		state[devices.Color] = fromXY(x/math.MaxUint16, y/math.MaxUint16)
	}
	if hasMode {
		d.showMode(state, mode == modeWhite)
	}
}

// meter turns a raw reading into watts. Models differ by powers of ten, which the bridge knows
// and does not list, so the meter compares raw readings with what the bridge makes of them.
type meter struct {
	scale float64
	// fixed is true if the config states the scale.
	fixed          bool
	raw, published float64
}

func (m *meter) learn(published devices.Value) {
	if published.Type() == devices.TypeNumber {
		m.published = published.Number()
	}
	if m.fixed || m.raw == 0 || m.published == 0 {
		return
	}
	for _, scale := range []float64{1, 0.1, 0.01, 0.001} {
		// Once there is a scale, a load that changed tenfold between the two must not replace it.
		if m.scale == 0 && math.Abs(m.raw*scale/m.published-1) < 0.2 {
			m.scale = scale
		}
	}
}

func (m *meter) watts(raw float64) float64 {
	if m.scale == 0 {
		return raw
	}
	return math.Round(raw*m.scale*1000) / 1000
}

func (d *Driver) lacksScale(values talk.Object) bool {
	raw, _ := values.Number("activePower")
	d.mu.Lock()
	defer d.mu.Unlock()
	d.meter.raw = raw
	return raw != 0 && d.meter.scale == 0
}
