package talk

import (
	"cmp"
	"sync"
	"time"

	"readback/devices"
)

// Door judges a one-button door by its end switches.
type Door struct {
	// Travel is how long it moves. SeesOpen is true if it has a switch at the open end too.
	Travel   time.Duration
	SeesOpen bool

	mu      sync.Mutex
	wasShut bool
	leftAt  time.Time
}

// Pulsed notes a press of the button.
func (d *Door) Pulsed() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.leftAt = time.Now()
}

// Judge takes the door as moving for its travel time, unless a switch sees it at an end.
func (d *Door) Judge(shut, open bool) devices.Observation {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.wasShut && !shut {
		d.leftAt = time.Now()
	}
	d.wasShut = shut
	open = open || (!d.SeesOpen && !shut)
	obs, at := devices.Observation{Evidence: devices.Witnessed, Time: time.Now()}, 50.0
	if shut != open {
		at = 100 * devices.Bool(open).Number()
	}
	if shut == open || (open && !d.SeesOpen) {
		obs.Evidence, obs.Moving = devices.Reported, time.Since(d.leftAt) < cmp.Or(d.Travel, 15*time.Second)
	}
	obs.State = devices.State{devices.Position: devices.Number(at)}
	return obs
}
