package esphome

import (
	"cmp"
	"time"

	"readback/devices"
	"readback/internal/transport/espconn"
)

// usualPresses has our word for the event types that firmware commonly has.
var usualPresses = map[string]string{
	"press": devices.PressSingle, "pressed": devices.PressSingle, "click": devices.PressSingle, "clicked": devices.PressSingle,
	"short": devices.PressSingle, "short_press": devices.PressSingle, "single_press": devices.PressSingle, "single_click": devices.PressSingle,
	"double_press": devices.PressDouble, "double_click": devices.PressDouble,
	"triple_press": devices.PressTriple, "triple_click": devices.PressTriple,
	"long": devices.PressHold, "long_press": devices.PressHold, "long_click": devices.PressHold, "held": devices.PressHold,
	"released": devices.PressRelease,
}

func (d *driver) tell(obs devices.Observation) {
	if !d.closing.Load() {
		obs.Time = time.Now()
		d.report(obs)
	}
}

// connected listens on a new connection, and returns what ends that.
func (d *driver) connected(conn *espconn.Conn) (down func()) {
	b, err := bind(d.cfg, d.device, conn)
	if err != nil {
		d.nodes.release(d)
		d.tell(devices.Observation{Evidence: devices.Assumed}) // the read that follows names the cause
		return nil
	}
	d.nodes.claim(d, b)
	d.tell(devices.Observation{Link: devices.Online, Traits: b.traits(d.device.Traits)})
	cancels := []func(){conn.Listen(b.entity, func(r espconn.Report) { d.hear(b, r) })}
	if b.total != nil {
		cancels = append(cancels, conn.Listen(b.total, func(r espconn.Report) { d.hearSample(devices.Total, b.total, r) }))
	}
	return func() {
		for _, cancel := range cancels {
			cancel()
		}
		// What a sensor says from now on is lost, so what it said before has ended.
		d.tell(devices.Observation{Link: devices.Offline, Garbled: d.device.Kind == devices.Sensor})
	}
}

func (d *driver) hear(b *binding, r espconn.Report) {
	switch d.device.Kind {
	case devices.Button:
		d.hearPress(b.entity, r)
	case devices.Sensor:
		d.hearSample(devices.Measured, b.entity, r)
	default:
		d.hearState(b, r)
	}
}

// hearState makes the gateway ask, since an actuator's report may have been on its way since before a write.
func (d *driver) hearState(b *binding, r espconn.Report) {
	d.mu.Lock()
	before := d.last
	d.last = r.State
	d.mu.Unlock()
	if !r.Changed && !r.First {
		return
	}
	obs, _ := d.observe(b, r.State) // the read has the error
	d.tell(devices.Observation{State: obs.State, Evidence: devices.Assumed})
	// A cover that only reckons its position still knows whether its motor runs, and a stop depends on that.
	was, _ := b.decode(before)
	if obs.Evidence == devices.Assumed && d.device.Kind == devices.Cover && (obs.Moving || was.Moving) {
		d.tell(devices.Observation{Evidence: devices.Reported, Moving: obs.Moving})
	}
}

// hearSample takes a number as evidence only if it is a new sample. A binary sensor's state is always the present one.
func (d *driver) hearSample(name devices.Property, e *espconn.Entity, r espconn.Report) {
	value, err := sample(d.device, name, e, r.State)
	obs := devices.Observation{State: devices.State{name: value}, Evidence: devices.Reported}
	isFlag := e.Domain == espconn.BinarySensor
	isNews := r.Pushed || r.First || (isFlag && d.device.Traits.Sleepy)
	switch {
	case !isNews:
		return
	case err != nil || e.Missing(r.State):
		obs = devices.Observation{Garbled: true}
	case !r.Pushed && !isFlag:
		obs.Evidence = devices.Assumed
	}
	d.tell(obs)
}

func (d *driver) hearPress(e *espconn.Entity, r espconn.Report) {
	const eventType, isPressed, longestWord = 2, 2, 40
	var press string
	if word := espconn.Fold(r.State.Text(eventType)); e.Domain == espconn.Event && len(word) <= longestWord {
		press = cmp.Or(usualPresses[word], word)
	}
	d.mu.Lock()
	wasKnown := !r.First && !e.Missing(d.last)
	d.last = r.State
	d.mu.Unlock()
	if goesDown := r.Changed && r.State.Bool(isPressed); e.Domain == espconn.BinarySensor && wasKnown && goesDown {
		press = devices.PressSingle
	}
	if press != "" {
		d.tell(devices.Observation{Press: press, Evidence: devices.Reported})
	}
}
