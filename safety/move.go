package safety

import "readback/devices"

// Move is what a write means for safety.
type Move string

// The moves.
const (
	// Ordinary is any write to a harmless device, and locking a lock.
	Ordinary Move = "ordinary"
	// Start is the guarded move: opening, running, dosing, unlocking, moving a door,
	// and switching off an essential device.
	Start Move = "start"
	// Stop passes every limit and every latch.
	Stop Move = "stop"
	// Restore is switching an essential device back on, which only a trip, a hold
	// or its own envelope can deny.
	Restore Move = "restore"
)

// Guarded reports whether the device's starts and stops are treated as such.
func Guarded(d devices.Device, l Limits) bool {
	return !d.Kind.ReadOnly() && (d.Risk == devices.Irreversible || d.Essential || d.OneShot() ||
		d.Kind == devices.Valve || d.Kind == devices.Motor || (d.Kind == devices.Switch && l.MaxOn.Limit() > 0))
}

// Classify says which move a validated request is.
func Classify(d devices.Device, l Limits, action devices.Action, target devices.State) Move {
	running, switches := d.Running(target)
	switch {
	case action == devices.Stop:
		return Stop
	case !Guarded(d, l), target[devices.Locked].Bool():
		return Ordinary
	case !switches:
		return Start
	case d.Essential && running:
		return Restore
	case d.Essential || running:
		return Start
	}
	return Stop
}

// LetsPeopleThrough reports whether the write unlocks or opens a way in or out.
func LetsPeopleThrough(d devices.Device, target devices.State) bool {
	if d.Kind == devices.Lock {
		return !target[devices.Locked].Bool()
	}
	return isDoor(d) && target[devices.Position].Number() == 100
}

func isDoor(d devices.Device) bool {
	return d.IsDoor() || (d.Kind == devices.Cover && d.Traits.Pulsed)
}
