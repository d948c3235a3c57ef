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

// fanModes names the values of hvacFanCtrl's fanMode.
var fanModes = []string{"off", "low", "medium", "high", "on", "auto", "smart"}

// queries lists the Zigbee reads that show the state of a device whose raw values have one meaning in all models.
func (d *Driver) queries() []query {
	one := func(cluster string, attributes ...string) query {
		return query{Cluster: cluster, Attributes: attributes}
	}
	switch {
	case d.device.Kind == devices.Lock:
		return []query{one("closuresDoorLock", "lockState")}
	case d.model().power == keyFanState:
		return []query{one("hvacFanCtrl", "fanMode")}
	}
	var list []query
	d.mu.Lock()
	if time.Now().Before(d.timer.ends) {
		list = append(list, onTimeQuery)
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
		if _, colored := d.bridge.node(d.cfg.Topic).features[d.cfg.key("color")]; colored && !d.device.Has(devices.Color) {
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
	if code, ok := values.Between("lockState", 0, 2); ok && code == 0 {
		state[devices.Locked] = d.halfLocked()
	} else if ok {
		state[devices.Locked] = devices.Bool(code == 1)
	}
	if code, ok := values.Between("fanMode", 0, float64(len(fanModes)-1)); ok {
		state[d.device.Kind.Power()] = devices.Bool(code != 0)
		if d.device.Has(devices.Speed) {
			state[devices.Speed] = d.speedOf(d.model(), fanModes[int(code)])
		}
	}
	d.decodeOutput(values, state)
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
