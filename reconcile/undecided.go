package reconcile

import (
	"readback/devices"
	"readback/safety"
)

// An undecided device may be a pump or a freezer. The gateway switches off by itself only what it has switched on.

// leftAlone reports whether stops that are meant for the whole house pass the device by.
func (u *unit) leftAlone() bool {
	return u.Device.Essential || (u.Device.Undecided && !u.runsOnOurStart())
}

func (u *unit) runsOnOurStart() bool {
	moving := !u.switches() && u.active != nil && u.active.Move != safety.Stop
	return u.ledger.Commanded() || moving
}

// undecidedLeftAlone lists the ids of those that a stop would pass by, for a person to see to.
func (s *state) undecidedLeftAlone() (left []string) {
	for _, u := range s.order {
		if u.Device.Undecided && !u.Device.Essential && u.leftAlone() && !u.Device.Kind.ReadOnly() {
			left = append(left, u.Device.ID)
		}
	}
	return left
}

// asksBeforeStopping reports whether an agent's switching off must wait for a person.
func (w *write) asksBeforeStopping() bool {
	u := w.unit
	return u.Device.Undecided && w.cause != devices.CauseSafety && w.deactivates() && !u.runsOnOurStart() && w.Caller.IsAgent()
}

// findsItRunning reports whether an untimed start goes to a device whose last word is that it runs already.
func (w *write) findsItRunning() bool {
	return w.unit.lastSaidRunning() && w.Receipt.For == 0 && !w.unit.stopping()
}
