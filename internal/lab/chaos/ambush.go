package chaos

import (
	"fmt"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/lab/scenario"
	"readback/reconcile"
	"readback/safety"
	"readback/simulators"
)

// ambush sets up what chance alone seldom brings about. It reports whether the unit lends itself to one.
func (p *plan) ambush(at time.Duration, unit reconcile.Unit) bool {
	excluded := devices.Condition{All: unit.Limits.Excludes}.Devices()
	rival := slices.IndexFunc(p.writable, func(u reconcile.Unit) bool {
		return slices.Contains(excluded, u.Device.ID) && u.Device.Kind.Power() != ""
	})
	switch {
	case rival >= 0 && unit.Device.Kind.Power() != "":
		p.race(at, unit, p.writable[rival])
	case safety.Guarded(unit.Device, unit.Limits) && (unit.Device.Kind == devices.Dispenser || p.chance(0.1)):
		p.cutShort(at, unit)
	case unit.Device.Kind == devices.Thermostat:
		p.boostAlone(at, unit)
	case unit.Limits.MaxOn.Limit() > 0 && p.chance(0.1):
		p.stopWhileDeaf(at, unit)
	case safety.Guarded(unit.Device, unit.Limits) && p.chance(0.15):
		p.editUnderGuard(at, unit)
	case safety.Guarded(unit.Device, unit.Limits) && p.chance(0.3):
		p.abandon(at, unit)
	default:
		return false
	}
	return true
}

func (p *plan) leftAlone(at time.Duration, unit reconcile.Unit) bool {
	return at < p.busyUntil["writes "+unit.Device.ID]
}

func (p *plan) leaveAlone(until time.Duration, unit reconcile.Unit) {
	p.busyUntil["writes "+unit.Device.ID] = until
}

func power(unit reconcile.Unit, on bool) string {
	return fmt.Sprintf("%s %s=%t", unit.Device.ID, unit.Device.Kind.Power(), on)
}

// boostAlone leaves a boost to run out, sometimes after a hand has turned the dial.
func (p *plan) boostAlone(at time.Duration, unit reconcile.Unit) {
	id, length := unit.Device.ID, p.between(5*time.Second, 20*time.Second)
	p.ask(at, scenario.Step{Set: []string{fmt.Sprintf("%s target=%d for=%s", id, 30+p.IntN(3), devices.Duration(length))}})
	if p.chance(0.3) {
		p.add(at+p.between(time.Second, length), scenario.Step{Press: id + " target=30"})
	}
	p.leaveAlone(at+length+time.Minute, unit)
}

// race stops two devices that exclude each other, lets them rest, and starts both at once.
func (p *plan) race(at time.Duration, a, b reconcile.Unit) {
	start := at + max(a.Limits.MinOff, b.Limits.MinOff).Std() + p.between(time.Second, 3*time.Second)
	p.ask(at, scenario.Step{Set: []string{power(a, false), power(b, false)}})
	for _, unit := range []reconcile.Unit{a, b} {
		p.leaveAlone(start+3*time.Second, unit)
		if text := unit.Device.ID + " " + string(simulators.Slow); p.chance(0.7) {
			p.spell(text, start, 3*time.Second, scenario.Step{Fault: text}, scenario.Step{Heal: text})
		}
	}
	p.ask(start, scenario.Step{Set: []string{power(a, true), power(b, true)}})
}

// cutShort ends the gateway in the middle of a write, whose caller then asks again under the same key.
func (p *plan) cutShort(at time.Duration, unit reconcile.Unit) {
	at += 3 * time.Second
	step := scenario.Step{Set: []string{p.request(unit)}, Key: fmt.Sprint("cut-", p.writes)}
	cut, down := at+p.between(0, pick(p.dice, []time.Duration{5 * time.Millisecond, 100 * time.Millisecond, time.Second})), p.between(0, 2*time.Second)
	p.leaveAlone(cut+down+3*time.Second, unit)
	p.ask(at, step)
	p.outage(cut, pick(p.dice, outages), down)
	p.ask(cut+down+time.Second, step)
}

// stopWhileDeaf shuts the gateway down cleanly while a device runs and hears nothing for a few seconds.
func (p *plan) stopWhileDeaf(at time.Duration, unit reconcile.Unit) {
	stop := at + 5*time.Second
	p.leaveAlone(stop+time.Second, unit)
	p.ask(at+time.Second, scenario.Step{Set: []string{power(unit, true)}})
	p.add(stop, scenario.Step{Fault: fmt.Sprintf("%s %s for=%s", unit.Device.ID, simulators.Deaf, devices.Duration(p.between(time.Second, 6*time.Second)))})
	p.outage(stop, "stop", p.between(0, 20*time.Second))
}

// editUnderGuard edits the entry of a device that is on hold.
func (p *plan) editUnderGuard(at time.Duration, unit reconcile.Unit) {
	p.ask(at, scenario.Step{Hold: unit.Device.ID + " for=30s"})
	p.edit(at+p.moment(), unit)
}

// abandon makes one write under a fault, or several at once, and no other for long enough to show whether the gateway cleans up.
func (p *plan) abandon(at time.Duration, unit reconcile.Unit) {
	p.leaveAlone(at+p.between(20*time.Second, 90*time.Second), unit)
	requests := []string{p.request(unit)}
	if p.chance(0.5) {
		p.deviceFault(at, unit)
	} else {
		requests = append(requests, p.request(unit), p.request(unit))
	}
	p.ask(at, scenario.Step{Set: requests})
}
