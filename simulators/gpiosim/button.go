package gpiosim

import (
	"time"

	"readback/devices"
	"readback/simulators"
)

// A finger's times: a tap, a long press, and the rest before it begins another press.
const tap, longPress, rest = 80 * time.Millisecond, time.Second, 400 * time.Millisecond

// button works a contact as a finger would, one press after the other.
func (d *device) button() func(simulators.News) {
	var free time.Time // the board's lock guards it
	return func(news simulators.News) {
		if news != simulators.Clicked {
			return
		}
		closings := map[string][]time.Duration{
			devices.PressSingle: {tap}, devices.PressDouble: {tap, tap}, devices.PressTriple: {tap, tap, tap}, devices.PressHold: {longPress},
		}[d.body.LastClick()]
		d.locked(func() {
			at := max(time.Until(free), 0)
			for _, length := range closings {
				d.touchAfter(at, true)
				d.touchAfter(at+length, false)
				at += length + tap
			}
			free = time.Now().Add(at + rest)
		})
	}
}

func (d *device) touchAfter(wait time.Duration, closed bool) {
	time.AfterFunc(wait, func() { d.locked(func() { d.main.contact(closed) }) })
}
