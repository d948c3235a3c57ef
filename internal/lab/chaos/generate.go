package chaos

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/lab/scenario"
	"readback/reconcile"
	"readback/safety"
	"readback/simulators"
)

// plan is a scenario in the making. Everything in it follows from the seed.
type plan struct {
	dice
	house     reconcile.House
	simulated []reconcile.Unit
	writable  []reconcile.Unit
	steps     []timedStep
	writes    int
	// busyUntil keeps two upsets of one kind from overlapping.
	busyUntil map[string]time.Duration
}

type timedStep struct {
	at time.Duration
	scenario.Step
}

// generate returns the steps of one seed: at least this many writes, in spells of
// stormy and of calm weather, with silences in which a forgotten shut-off shows.
func generate(house reconcile.House, seed uint64, writes int) []scenario.Step {
	p := &plan{dice: dice{rand.New(rand.NewPCG(seed, 0))}, house: house, busyUntil: map[string]time.Duration{}}
	for _, unit := range house.Units {
		if !unit.Volatile {
			p.simulated = append(p.simulated, unit)
		}
		if !unit.Volatile && !unit.Device.Kind.ReadOnly() {
			p.writable = append(p.writable, unit)
		}
	}
	if p.chance(0.25) { // firmware that is always slow
		p.add(0, scenario.Step{Fault: pick(p.dice, p.writable).Device.ID + " " + string(simulators.Slow)})
	}
	for at := time.Duration(0); p.writes < writes; {
		stormy, end := p.chance(0.7), at+p.between(15*time.Second, time.Minute)
		p.add(at, scenario.Step{CPU: pick(p.dice, []scenario.Word{"busy", "ok"})})
		// A spell favours a few devices, so that their writes and faults meet.
		favourites := []reconcile.Unit{pick(p.dice, p.writable), pick(p.dice, p.writable), pick(p.dice, p.writable)}
		for ; at < end && p.writes < writes; at += p.pause() {
			unit := pick(p.dice, p.writable)
			if p.chance(0.4) {
				unit = pick(p.dice, favourites)
			}
			if p.leftAlone(at, unit) {
				continue
			}
			if p.chance(0.05) && p.ambush(at, unit) {
				continue
			}
			p.write(at, unit)
			if stormy && p.chance(0.15) {
				p.upset(at+p.moment(), unit)
			}
			if p.chance(0.05) {
				p.click(at + p.moment())
			}
			if p.chance(0.03) {
				p.interfere(at + p.moment())
			}
		}
		if p.chance(0.3) {
			at += p.between(45*time.Second, 2*time.Minute)
		}
		p.resetAll(at)
	}
	p.questions(dice{rand.New(rand.NewPCG(seed, 1))})
	return p.inOrder()
}

func (p *plan) inOrder() []scenario.Step {
	slices.SortStableFunc(p.steps, func(a, b timedStep) int { return cmp.Compare(a.at, b.at) })
	var steps []scenario.Step
	var now time.Duration
	for _, step := range p.steps {
		if step.at > now {
			steps = append(steps, scenario.Step{Wait: devices.Duration(step.at - now)})
		}
		steps, now = append(steps, step.Step), step.at
	}
	return steps
}

// pause is the time between two writes.
func (p *plan) pause() time.Duration { return p.between(0, 300*time.Millisecond) }

// moment is a time so soon after a write that it may find the write at any of its stages.
func (p *plan) moment() time.Duration {
	return p.between(0, pick(p.dice, []time.Duration{0, 50 * time.Millisecond, time.Second, 3 * time.Second}))
}

func (p *plan) add(at time.Duration, step scenario.Step) {
	p.steps = append(p.steps, timedStep{at, step})
}

// ask adds a request that nobody waits for.
func (p *plan) ask(at time.Duration, step scenario.Step) {
	step.Background = true
	p.writes += len(step.Set)
	p.add(at, step)
}

var callers = []scenario.Word{"", "", "", "", "remote", "routine", "agent", "unattended"}

func (p *plan) write(at time.Duration, unit reconcile.Unit) {
	step := scenario.Step{Set: []string{p.request(unit)}, As: pick(p.dice, callers)}
	if other := p.near(unit, p.writable); p.chance(0.15) && !p.leftAlone(at, other) {
		step.Set = append(step.Set, p.request(other))
	} else if unit.Device.Kind == devices.Dispenser && p.chance(0.6) {
		// A caller that heard nothing asks again, perhaps of the gateway's next life.
		step.Key = fmt.Sprint("key-", p.writes)
		p.ask(at+p.between(0, 15*time.Second), step)
	}
	p.ask(at, step)
	if id := unit.Device.ID; step.As == "agent" && safety.Guarded(unit.Device, unit.Limits) {
		decision := scenario.Step{Approve: id}
		if p.chance(0.2) {
			decision = scenario.Step{Deny: id}
		}
		p.ask(at+p.between(0, 10*time.Second), decision)
	}
}

// related lists the devices whose state matters to a unit, itself first.
func related(unit reconcile.Unit) []string {
	ids := devices.Condition{All: slices.Concat(unit.Limits.Requires, unit.Limits.Excludes)}.Devices()
	if unit.Verify.Witness != nil {
		ids = append(ids, unit.Verify.Witness.Device)
	}
	return append([]string{unit.Device.ID, unit.SuppliedBy}, ids...)
}

func (p *plan) near(unit reconcile.Unit, among []reconcile.Unit) reconcile.Unit {
	ids := related(unit)
	return pick(p.dice, slices.DeleteFunc(slices.Clone(among), func(u reconcile.Unit) bool { return !slices.Contains(ids, u.Device.ID) }))
}

// request is valid for the device, and may be beyond its limits.
func (p *plan) request(unit reconcile.Unit) string {
	d := unit.Device
	switch {
	case d.Kind == devices.Dispenser:
		return fmt.Sprintf("%s portions=%d", d.ID, pick(p.dice, []int{1, 1, 1, 2, 2, 3}))
	case d.Can(devices.Stop) && p.chance(0.25):
		return d.ID + " stop"
	}
	state := p.state(d)
	text := d.ID + " " + state.String()
	running, _ := d.Running(state)
	boosts := len(state) == 1 && d.Kind == devices.Thermostat
	if (running || boosts) && !d.Essential && p.chance(0.3) {
		longest := cmp.Or(unit.Limits.MaxOn.Limit(), 30*time.Second) * 11 / 10
		text += " for=" + devices.Duration(p.between(min(time.Second, longest), longest)).String()
	}
	return text
}

func (p *plan) state(d devices.Device) devices.State {
	state := devices.State{}
	for i, spec := range d.Properties {
		running, _ := d.Running(state)
		off := !running && d.Kind.Power() != ""
		if i > 0 && (off || !spec.Writable || p.chance(0.4) || !state[devices.ColorTemp].IsZero()) {
			continue
		}
		switch {
		case spec.Type == devices.TypeBool:
			state[spec.Name] = devices.Bool(p.chance(0.6))
		case spec.Name == devices.Color:
			state[spec.Name] = devices.Text(pick(p.dice, []string{"red", "blue", "lime", "magenta"}))
		case spec.Name == devices.Target:
			state[spec.Name] = devices.Number(5 + float64(p.IntN(50))/2)
		case len(spec.Choices) > 0:
			state[spec.Name] = devices.Text(pick(p.dice, spec.Choices))
		case i == 0 && (d.Traits.Pulsed || p.chance(0.4)):
			state[spec.Name] = devices.Number(pick(p.dice, []float64{spec.Min, spec.Max}))
		case spec.Name == devices.ColorTemp:
			state[spec.Name] = devices.Number(min(max(float64(2700+p.IntN(2300)), spec.Min), spec.Max))
		default:
			state[spec.Name] = devices.Number(float64(5 + p.IntN(96)))
		}
	}
	return state
}

// click presses one of the house's buttons, if it has any.
func (p *plan) click(at time.Duration) {
	buttons := slices.DeleteFunc(slices.Clone(p.simulated), func(u reconcile.Unit) bool { return u.Device.Kind != devices.Button })
	if len(buttons) == 0 {
		return
	}
	// A hand takes its time, and two presses too close together are a double one.
	if id := pick(p.dice, buttons).Device.ID; at > p.busyUntil["presses "+id] {
		p.busyUntil["presses "+id] = at + 2*time.Second
		p.add(at, scenario.Step{Press: id + " " + pick(p.dice, []string{devices.PressSingle, devices.PressSingle, devices.PressDouble, devices.PressHold})})
	}
}

// interfere is what people and the weather do, on good days too.
func (p *plan) interfere(at time.Duration) {
	unit := pick(p.dice, p.writable)
	id := unit.Device.ID
	switch n := p.IntN(100); {
	case n < 20:
		p.edit(at, unit)
	case n < 70 && unit.Device.Kind != devices.Dispenser:
		p.add(at, scenario.Step{Press: id + " " + p.state(unit.Device).String()})
	case n < 85:
		p.ask(at, scenario.Step{Hold: id + " for=" + devices.Duration(p.between(5*time.Second, time.Minute)).String()})
		if p.chance(0.5) {
			p.ask(at+p.between(0, 30*time.Second), scenario.Step{Release: id})
		}
	case n < 93:
		p.ask(at, scenario.Step{Emergency: "stop", As: pick(p.dice, callers)})
		p.ask(at+p.lasting(), scenario.Step{Emergency: "resume"})
	case len(p.house.Trips) > 0:
		p.trip(at, pick(p.dice, p.house.Trips))
	}
}

// trip sets off a trip that watches one two-state sensor, and later resets it.
func (p *plan) trip(at time.Duration, trip safety.Trip) {
	when := trip.When
	wet := when.Is[devices.Measured]
	if wet.Type() != devices.TypeBool || !slices.ContainsFunc(p.simulated, func(u reconcile.Unit) bool { return u.Device.ID == when.Device }) {
		return
	}
	dry := at + p.lasting()
	if p.chance(0.5) { // it speaks once, while nobody listens
		p.gap(max(at-time.Second, 0), p.between(1100*time.Millisecond, 5*time.Second))
		dry = at + p.between(time.Second, 2*time.Minute)
	}
	p.add(at, scenario.Step{Press: fmt.Sprintf("%s value=%t", when.Device, wet.Bool())})
	p.add(dry, scenario.Step{Press: fmt.Sprintf("%s value=%t", when.Device, !wet.Bool())})
	p.ask(dry+p.lasting(), scenario.Step{Reset: trip.ID})
}

// lasting is mostly short, and now and then outlasts every time limit.
func (p *plan) lasting() time.Duration {
	return p.between(100*time.Millisecond, pick(p.dice, []time.Duration{2 * time.Second, 5 * time.Second, 10 * time.Second, 10 * time.Second, 70 * time.Second}))
}

// resetAll is a person's round of the house, without which everything would end up locked out.
func (p *plan) resetAll(at time.Duration) {
	for _, unit := range p.writable {
		if safety.Guarded(unit.Device, unit.Limits) && p.chance(0.7) {
			p.ask(at, scenario.Step{Reset: unit.Device.ID})
		}
	}
	for _, trip := range p.house.Trips {
		p.ask(at, scenario.Step{Reset: trip.ID})
	}
}
