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
	case n < 78:
		p.deviceFault(at, p.near(unit, p.simulated))
	case n < 86:
		bad := &scenario.Network{
			Lose: pick(p, []float64{0, 5, 30}), Duplicate: pick(p, []float64{0, 30}), Seed: p.IntN(1000),
			Delay: devices.Duration(pick(p, []time.Duration{0, 100 * time.Millisecond, 600 * time.Millisecond, 2 * time.Second})),
		}
		p.spell("network", at, p.lasting(), scenario.Step{Network: bad}, scenario.Step{Network: &scenario.Network{}})
	case n < 89:
		p.spell("broker", at, p.lasting()/4, scenario.Step{Broker: "down"}, scenario.Step{Broker: "up"})
	case n < 93:
		fault := pick(p, []scenario.Word{"slow", "slow", "full", "read_only", "hung"})
		p.spell("disk", at, p.lasting()/2, scenario.Step{Disk: fault}, scenario.Step{Disk: "ok"})
	case n < 95:
		p.jump(at)
	case n < 96:
		p.add(at, scenario.Step{Gateway: "reload"})
	default:
		p.outage(at, pick(p, outages), p.lasting()/4)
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
	fault := pick(p, simulators.Faults())
	// No software can see a jam without a witness, an end switch or a counter.
	if fault == simulators.Jammed && unit.Verify.Witness == nil && !unit.Device.OneShot() {
		fault = simulators.Stuck
	}
	text := unit.Device.ID + " " + string(fault)
	p.spell(text, at, p.lasting(), scenario.Step{Fault: text}, scenario.Step{Heal: text})
}

func (p *plan) jumpStep() scenario.Step {
	by := pick(p, []time.Duration{time.Minute, time.Hour, 13 * time.Hour, 400 * 24 * time.Hour})
	return scenario.Step{Clock: pick(p, []string{"+", "-"}) + devices.Duration(by).String()}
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
