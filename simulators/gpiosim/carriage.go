package gpiosim

import (
	"math"
	"time"

	"readback/simulators"
)

const defaultTravel = 4 * time.Second

// carriage is a part that a bridge moves between two end switches, for bodies that have no travel of their own.
type carriage struct {
	*device
	travel time.Duration
	// moved, if set, is told the position whenever the motion changes.
	moved func(at float64, opening bool)

	// at goes from 0 to 1. It was true at since, and has changed by speed per travel time from then on.
	at, speed float64
	since     time.Time
}

// move brings the position up to now, and goes on as the bridge is driven.
func (c *carriage) move() {
	speed, jammed := c.heading(), c.body.Has(simulators.Jammed)
	var at float64
	c.locked(func() {
		at = min(max(c.at+c.speed*float64(time.Since(c.since))/float64(c.travel), 0), 1)
		left := at
		if speed > 0 {
			left = 1 - at
		}
		if jammed || left == 0 {
			speed = 0
		}
		c.at, c.speed, c.since = at, speed, time.Now()
		c.closed.contact(at == 0 && speed == 0)
		c.open.contact(at == 1 && speed == 0)
		if c.after(0, nil); speed != 0 {
			c.after(time.Duration(math.Ceil(left*float64(c.travel)))+time.Microsecond, c.move)
		}
	})
	if c.moved != nil && !jammed {
		c.moved(at, speed > 0)
	}
}
