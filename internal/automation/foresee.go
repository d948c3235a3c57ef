package automation

import (
	"slices"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation/routine"
	"readback/safety"
)

// foresee refuses at once what is sure to be denied when it is due: by the caller's standing,
// the device's own ranges, hours and longest run, or a hold that lasts until then. Otherwise it says why a person will be asked, if one will.
func (m *Manager) foresee(c devices.Caller, w *routine.Write, d devices.Device, due time.Time) (ask string, err error) {
	target, _ := w.Validate(d) // it has passed
	plan := safety.Write{Device: d, Caller: c, Request: w.Request, Target: target, Move: w.Move}
	for _, u := range m.Library().Home.Units {
		if u.Device.ID == d.ID {
			plan.Limits = u.Limits
		}
	}
	plan.Limits.Requires, plan.Limits.Excludes = nil, nil // nobody knows how other devices will stand
	then := safety.Situation{World: safety.World{Now: time.Now()}, Local: due, ClockTrusted: true}
	if _, trusted := m.Engine.Now(); !trusted {
		plan.Limits.Hours = safety.Hours{}
	}
	for _, hold := range m.Engine.Holds(c) {
		if slices.Contains(hold.Devices, d.ID) && hold.Until.After(due) {
			then.Hold = &safety.Hold{ID: hold.ID, Reason: hold.Reason, Left: hold.Until.Sub(due)}
		} else if slices.Contains(hold.Devices, d.ID) && hold.Until.IsZero() {
			then.Hold = &safety.Hold{ID: hold.ID, Reason: hold.Reason}
		}
	}
	denial, ask := safety.Permit(plan, then)
	if denial == nil {
		_, denial = safety.Check(plan, then)
	}
	if denial == nil {
		return ask, nil
	}
	return "", agent.Foreseen{Receipt: devices.Receipt{
		Device: d.ID, Set: w.Set, Action: w.Action, Portions: w.Portions, For: w.For, By: c.Name, Time: due,
		Observed: devices.State{}, Evidence: devices.Assumed,
		Outcome: devices.Denied, Rule: denial.Rule, Facts: denial.Facts, Reason: denial.Reason, RetryAfter: devices.Duration(denial.RetryAfter),
	}}
}
