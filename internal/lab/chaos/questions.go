package chaos

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/internal/lab/scenario"
	"readback/internal/lab/scenario/oracle"
	"readback/reconcile"
)

// questions adds some yes-or-no questions to a finished plan. They have dice of their own, so that a seed's writes stay as they are.
func (p *plan) questions(d dice) {
	for _, step := range slices.Clone(p.steps) {
		if len(step.Set) == 0 || !d.chance(0.1) {
			continue
		}
		id, _, _ := strings.Cut(step.Set[0], " ")
		at := slices.IndexFunc(p.writable, func(u reconcile.Unit) bool { return u.Device.ID == id })
		if at < 0 || p.writable[at].Device.Kind == devices.Dispenser {
			continue
		}
		p.ask(step.at+d.between(0, 5*time.Second), p.question(d, p.writable[at].Device))
	}
}

// question is about one device, or about it and another of its kind.
func (p *plan) question(d dice, device devices.Device) scenario.Step {
	q := &oracle.Question{Devices: []string{device.ID}, Idle: d.chance(0.5)}
	states := map[bool]string{false: "on", true: "off"}
	switch device.Kind {
	case devices.Lock:
		states = map[bool]string{false: "locked", true: "unlocked"}
	case devices.Valve, devices.Cover:
		states = map[bool]string{false: "open", true: "closed"}
	}
	text := fmt.Sprintf("is %s %s", device.Name, states[q.Idle])
	if other := pick(d, p.writable).Device; other.Kind == device.Kind && other.ID != device.ID {
		q.Devices, q.Every = append(q.Devices, other.ID), d.chance(0.5)
		text = fmt.Sprintf("is %s %s %s %s", device.Name, map[bool]string{true: "and", false: "or"}[q.Every], other.Name, states[q.Idle])
	}
	return scenario.Step{Say: text, Asks: q}
}
