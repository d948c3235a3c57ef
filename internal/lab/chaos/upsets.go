package chaos

import (
	"time"

	"readback/devices"
	"readback/internal/lab/scenario"
	"readback/reconcile"
	"readback/simulators"
)

// upset begins a fault soon after a write to the unit, and plans its end.
func (p *plan) upset(at time.Duration, unit reconcile.Unit) {
	switch n := p.IntN(100); {
	case n < 72:
		p.deviceFault(at, p.near(unit, p.simulated))
	case n < 74:
		p.spell("log", at, p.lasting(), scenario.Step{Log: "blocked"}, scenario.Step{Log: "ok"})
	case n < 76:
		p.gap(at, p.lasting()/4)
	case n < 78:
		p.edit(at, unit)
	case n < 86:
		bad := &scenario.Network{
			Lose: pick(p.dice, []float64{0, 5, 30}), Duplicate: pick(p.dice, []float64{0, 30}), Seed: p.IntN(1000),
			Delay: devices.Duration(pick(p.dice, []time.Duration{0, 100 * time.Millisecond, 600 * time.Millisecond, 2 * time.Second})),
		}
		p.spell("network", at, p.lasting(), scenario.Step{Network: bad}, scenario.Step{Network: &scenario.Network{}})
	case n < 89:
		p.spell("broker", at, p.lasting()/4, scenario.Step{Broker: "down"}, scenario.Step{Broker: "up"})
	case n < 93:
		fault := pick(p.dice, []scenario.Word{"slow", "slow", "full", "read_only", "hung"})
		p.spell("disk", at, p.lasting()/2, scenario.Step{Disk: fault}, scenario.Step{Disk: "ok"})
	case n < 95:
		p.jump(at)
	case n < 96:
		p.add(at, scenario.Step{Gateway: "reload"})
	case n < 97 && p.chance(0.5):
		p.outage(at, "lose_log", p.lasting()/4)
		p.ask(p.busyUntil["gateway"]+p.lasting(), scenario.Step{Emergency: "resume"})
	default:
		p.outage(at, pick(p.dice, outages), p.lasting()/4)
	}
}

// gap keeps the gateway from listening, while the broker stays up.
func (p *plan) gap(at, length time.Duration) {
	if p.chance(0.5) {
		p.outage(at, pick(p.dice, outages), length)
	} else {
		p.spell("link", at, length, scenario.Step{Link: "down"}, scenario.Step{Link: "up"})
	}
}

// edit changes a device's entry, has the gateway read that, and later puts the entry back.
func (p *plan) edit(at time.Duration, unit reconcile.Unit) {
	changes := []string{"rename", "rename", "rewire", "tighten", "loosen"}
	if scenario.Removable(p.house, unit.Device.ID) {
		changes = append(changes, "remove")
	}
	id, change := unit.Device.ID, pick(p.dice, changes)
	if change == "rename" {
		p.add(at, scenario.Step{Edit: p.near(unit, p.simulated).Device.ID + " rename"})
		p.readConfig(at)
	} else if p.spell("edit "+id, at, p.lasting(), scenario.Step{Edit: id + " " + change}, scenario.Step{Edit: id + " restore"}) {
		p.readConfig(at)
		p.readConfig(p.busyUntil["edit "+id])
	}
}

func (p *plan) readConfig(at time.Duration) {
	if p.chance(0.7) {
		p.add(at, scenario.Step{Gateway: "reload"})
	} else {
		p.outage(at, pick(p.dice, outages), p.between(0, 2*time.Second))
	}
}

// spell adds an upset and its end, unless one of its kind may still be on.
func (p *plan) spell(kind string, at, length time.Duration, begin, end scenario.Step) bool {
	if at <= p.busyUntil[kind] {
		return false
	}
	p.busyUntil[kind] = at + length.Round(time.Millisecond)
	p.add(at, begin)
	p.add(p.busyUntil[kind], end)
	return true
}

func (p *plan) deviceFault(at time.Duration, unit reconcile.Unit) {
	fault := pick(p.dice, simulators.Faults())
	// No software can see a jam without a witness, an end switch or a counter.
	if fault == simulators.Jammed && unit.Verify.Witness == nil && !unit.Device.OneShot() {
		fault = simulators.Stuck
	}
	text := unit.Device.ID + " " + string(fault)
	p.spell(text, at, p.lasting(), scenario.Step{Fault: text}, scenario.Step{Heal: text})
}

func (p *plan) jumpStep() scenario.Step {
	by := pick(p.dice, []time.Duration{time.Minute, time.Hour, 13 * time.Hour, 400 * 24 * time.Hour})
	return scenario.Step{Clock: pick(p.dice, []string{"+", "-"}) + devices.Duration(by).String()}
}

// jump sets the clock wrong, and now and then a time server puts it right.
func (p *plan) jump(at time.Duration) {
	p.add(at, p.jumpStep())
	if p.chance(0.5) {
		p.add(at+p.lasting(), scenario.Step{Clock: "sync"})
	}
}

var outages = []scenario.Word{"stop", "kill", "kill", "power_cut", "power_cut"}

func (p *plan) outage(at time.Duration, how scenario.Word, length time.Duration) {
	if !p.spell("gateway", at, length, scenario.Step{Gateway: how}, scenario.Step{Gateway: "start"}) || how != "power_cut" {
		return
	}
	// The machine comes up with the wrong time, and is set right later.
	p.add(at, p.jumpStep())
	p.add(p.busyUntil["gateway"]+p.lasting(), scenario.Step{Clock: "sync"})
}
