package gpiosim

import (
	"cmp"
	"math"
	"time"

	"readback/devices"
	"readback/simulators"
)

// Each mechanism hooks its outputs up to the body, and returns what keeps its inputs true to the body.

func (d *device) sensor() func(simulators.News) {
	if d.PulsesPerLitre != 0 {
		d.main.pulses = func() uint64 { return uint64(max(d.body.Truth()[devices.Total].Number(), 0) * d.PulsesPerLitre) }
		return func(simulators.News) {}
	}
	return func(simulators.News) {
		d.locked(func() { d.main.contact(d.body.Truth()[devices.Measured].Bool()) })
	}
}

// powered is anything that runs while its outputs are active.
func (d *device) powered() func(simulators.News) {
	power, level := d.body.Device.Properties[0].Name, d.body.Device.Kind.Level()
	slide := &carriage{device: d, travel: 2 * defaultTravel, at: 0.5}
	d.onDrive(false, func() {
		heading, duty := d.heading(), d.pwm.level()
		on := (d.main == nil || (d.main.level() > 0) != d.Invert) && (d.forward == nil || heading != 0) && (d.pwm == nil || duty > 0)
		set := devices.State{power: devices.Bool(on)}
		if on && d.pwm != nil {
			set[level] = devices.Number(math.Round(100 * duty))
		}
		if on && heading > 0 {
			set[devices.Direction] = devices.Text(devices.Forward)
		} else if on && heading < 0 {
			set[devices.Direction] = devices.Text(devices.Reverse)
		}
		d.body.Apply(set)
	})
	return func(news simulators.News) {
		if news == simulators.Changed {
			d.locked(func() { d.driveLike(d.body.Output(), power, level) })
		}
		if d.open != nil || d.closed != nil {
			slide.move()
		}
	}
}

// driveLike sets the lines as they must be for the body to be in a state that it was given from outside.
func (d *device) driveLike(state devices.State, power, level devices.Property) {
	on, reversed := state[power].Bool(), state[devices.Direction].String() == devices.Reverse
	for l, active := range map[*line]bool{d.main: on != d.Invert, d.forward: on && !reversed, d.reverse: on && reversed} {
		if l != nil {
			l.drive = devices.Bool(active).Number()
		}
	}
	if d.pwm != nil {
		d.pwm.drive = state[power].Number() * state[level].Number() / 100
	}
}

// cover is a one-button door, or a motor on a bridge.
func (d *device) cover() func(simulators.News) {
	if d.Travel != 0 && d.main != nil {
		d.body.SetTravel(d.Travel * 9 / 10) // the config has an upper bound
	} else if d.Travel != 0 {
		d.body.SetTravel(d.Travel)
	}
	d.onDrive(true, func() {
		switch heading := d.heading(); {
		case d.main.level() > 0:
			d.body.Pulse()
		case heading != 0:
			d.body.Apply(devices.State{devices.Position: devices.Number(50 + 50*heading)})
		case d.main == nil:
			d.body.Halt()
		}
	})
	return func(simulators.News) {
		d.locked(func() {
			at := d.body.Truth()[devices.Position].Number()
			d.closed.contact(at == 0)
			d.open.contact(at == 100)
		})
	}
}

func (d *device) latchingValve() func(simulators.News) {
	d.onDrive(true, func() {
		if heading := d.heading(); heading != 0 {
			d.body.Apply(devices.State{devices.Open: devices.Bool(heading > 0)})
		}
	})
	return func(simulators.News) {}
}

func (d *device) motorisedValve() func(simulators.News) {
	ball := &carriage{device: d, travel: cmp.Or(d.Travel, defaultTravel)}
	ball.moved = func(at float64, opening bool) {
		set := devices.State{devices.Open: devices.Bool(at > 0 || opening)}
		if d.body.Device.Has(devices.Position) {
			set[devices.Position] = devices.Number(max(math.Round(100*at), set[devices.Open].Number()))
		}
		if !d.body.Device.Matches(set, d.body.Output()) {
			d.body.Apply(set)
		}
	}
	d.onDrive(true, ball.move)
	return func(news simulators.News) {
		if news == simulators.Changed {
			truth := d.body.Truth()
			d.locked(func() {
				ball.since, ball.at = time.Now(), truth[devices.Open].Number()
				if position := truth[devices.Position].Number(); position > 0 {
					ball.at *= position / 100
				}
			})
		}
		ball.move()
	}
}

// dispenser drops a portion for each turn of its motor, which a cam switch counts.
// Without that switch, it drops one each time that it is switched on.
func (d *device) dispenser() func(simulators.News) {
	turn := min(cmp.Or(d.Travel/2, time.Second), time.Second)
	d.onDrive(true, func() {
		running := d.main.level() > 0
		switch {
		case running && d.counter == nil:
			d.body.Pulse()
		case running:
			d.locked(func() { d.after(turn, d.body.Pulse) })
		default:
			d.locked(func() { d.after(0, nil) })
		}
	})
	counted := d.body.Truth()[devices.Dispensed]
	return func(simulators.News) {
		d.locked(func() {
			now := d.body.Truth()[devices.Dispensed]
			if now == counted || d.counter == nil {
				return
			}
			counted = now
			d.counter.contact(true)
			time.AfterFunc(turn/2, func() { d.locked(func() { d.counter.contact(false) }) })
			if d.main.drive > 0 {
				d.after(turn, d.body.Pulse)
			}
		})
	}
}
