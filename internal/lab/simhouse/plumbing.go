package simhouse

import (
	"cmp"
	"slices"

	"readback/devices"
	"readback/reconcile"
	"readback/simulators"
)

// litresPerMinute is what flows through a simulated zone whose witness asks for less.
const litresPerMinute = 12

// source is a device that a sensor sees.
type source struct {
	body, pump *simulators.Body
	seen       devices.Condition
}

// plumb makes each witness, meter and scale see what its devices truly do.
func (h *House) plumb(house reconcile.House) {
	sources := map[string][]source{}
	see := func(u reconcile.Unit, seen devices.Condition) {
		body := h.bodies[u.Device.ID]
		known := slices.ContainsFunc(sources[seen.Device], func(s source) bool { return s.body == body })
		if body != nil && h.bodies[seen.Device] != nil && !known {
			sources[seen.Device] = append(sources[seen.Device], source{body, h.bodies[u.SuppliedBy], seen})
		}
	}
	for _, u := range house.Units {
		if u.Verify.Witness != nil {
			see(u, *u.Verify.Witness)
		}
		see(u, devices.Condition{Device: u.Limits.Meter, Above: new(1.0)})
		for _, budget := range house.Budgets {
			if slices.Contains(budget.Devices, u.Device.ID) {
				see(u, devices.Condition{Device: budget.Meter, Above: new(1.0)})
			}
		}
		if u.Verify.Weight != nil {
			h.plumbScale(h.bodies[u.Device.ID], h.bodies[u.Verify.Weight.Device], u.Verify.Weight.PerPortion)
		}
	}
	for id, all := range sources {
		h.plumbSensor(h.bodies[id], all)
	}
}

func (h *House) plumbSensor(sensor *simulators.Body, sources []source) {
	update := func(simulators.News) {
		h.plumbing.Lock()
		defer h.plumbing.Unlock()
		state := reading(sensor.Device, sources[0].seen, false)
		if i := slices.IndexFunc(sources, source.active); i >= 0 {
			state = reading(sensor.Device, sources[i].seen, true)
		}
		sensor.Press(state)
	}
	for _, s := range sources {
		s.body.Watch(update)
		if s.pump != nil {
			s.pump.Watch(update)
		}
	}
	update("")
}

func (s source) active() bool {
	truth := s.body.Truth()
	running, _ := s.body.Device.Running(truth)
	if s.pump != nil {
		pumping, _ := s.pump.Device.Running(s.pump.Truth())
		return running && pumping
	}
	return running || truth[devices.Locked].Bool() || (s.body.Device.Kind == devices.Cover && truth[devices.Position].Number() > 0)
}

// reading is a state of the sensor in which the condition holds, or does not.
func reading(sensor devices.Device, c devices.Condition, holds bool) devices.State {
	state := devices.State{}
	for name, value := range c.Is {
		if !holds && value.Type() == devices.TypeBool {
			value = devices.Bool(!value.Bool())
		} else if !holds {
			value = sensor.Resting()[name]
		}
		state[name] = value
	}
	var n float64
	switch {
	case c.Above == nil && c.Below == nil:
		return state
	case c.Above != nil && c.Below != nil && holds:
		n = (*c.Above + *c.Below) / 2
	case c.Above != nil && holds:
		n = max(2**c.Above, litresPerMinute)
	case c.Above != nil:
		n = min(*c.Above, 0)
	case holds:
		n = min(*c.Below-1, 0)
	default:
		n = *c.Below + 10
	}
	state[cmp.Or(c.Property, devices.Measured)] = devices.Number(n)
	return state
}

func (h *House) plumbScale(dispenser, scale *simulators.Body, perPortion float64) {
	if dispenser == nil || scale == nil {
		return
	}
	dispenser.Watch(func(simulators.News) {
		scale.Press(devices.State{devices.Measured: devices.Number(dispenser.Truth()[devices.Dispensed].Number() * perPortion)})
	})
}
