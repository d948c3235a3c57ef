package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"readback/agent"
	"readback/devices"
	"readback/simulators"
)

// checkExpect finds expectations that could never be met, or never fail.
func (n names) checkExpect(s *Step) error {
	e := s.Expect
	if e == nil {
		return nil
	}
	var errs []error
	writes := e.Outcome != "" || e.Outcomes != nil || e.Rule != "" || e.Evidence != "" || e.Attempts != nil || e.Reason != ""
	switch answers := s.Say != "" || s.Set != nil || s.Approve != "" || s.Deny != "" || s.Emergency != ""; {
	case (writes || e.Reply != "" || e.Error != "") && s.Background:
		errs = append(errs, errors.New("a step in the background has no answer to check"))
	case writes && !answers:
		errs = append(errs, errors.New("an outcome and its details go in the step that asks: say, set, approve, deny or emergency"))
	case e.Reply != "" && s.Say == "":
		errs = append(errs, errors.New("reply goes with say"))
	case !writes && e.Reply+e.Error == "" && e.Alerts == nil && len(e.Truly)+len(e.Shown)+len(e.Starts)+len(e.Pulses)+len(e.Events) == 0:
		errs = append(errs, errors.New("this expects nothing; write an empty list as []"))
	}
	for _, text := range slices.Concat(e.Truly, e.Shown) {
		_, _, err := n.state(text)
		errs = append(errs, err)
	}
	for _, id := range slices.Concat(slices.Sorted(maps.Keys(e.Starts)), slices.Sorted(maps.Keys(e.Pulses))) {
		_, err := n.simulated(id)
		errs = append(errs, err)
	}
	for id, events := range e.Events {
		_, err := n.device(id)
		for _, text := range events {
			if changes, _, _ := strings.Cut(text, " by "); err == nil {
				_, _, err = n.state(id + " " + changes)
			}
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// diff collects what was expected beside what came.
type diff []string

func (d *diff) unless(met bool, what string, want, got any) {
	if !met {
		*d = append(*d, fmt.Sprintf("- %s: %v", what, want), fmt.Sprintf("+ %s: %v", what, got))
	}
}

func contains(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

func (r *run) compare(s *Step, got answer) []string {
	var d diff
	e := cmp.Or(s.Expect, &Expect{})
	switch {
	case e.Error != "":
		d.unless(got.err != nil && contains(got.err.Error(), e.Error), "error", e.Error, cmp.Or(got.err, errors.New("none")))
	case got.err != nil:
		d.unless(false, "error", "none", got.err)
	case !s.Background:
		d.answer(s, e, got)
	}
	r.compareDevices(&d, e)
	for _, id := range slices.Sorted(maps.Keys(e.Events)) {
		r.compareEvents(&d, id, e.Events[id])
	}
	if e.Alerts != nil {
		standing := r.alerts()
		d.unless(slices.Equal(slices.Sorted(slices.Values(*e.Alerts)), standing), "alerts", *e.Alerts, standing)
	}
	if len(d) == 0 {
		return nil
	}
	if got.task != nil {
		d = append(d, "  reply: "+got.task.Reply)
	}
	for _, receipt := range got.receipts[:min(len(got.receipts), 10)] {
		if receipt.Outcome != "" {
			d = append(d, "  receipt: "+receiptText(receipt))
		}
	}
	return d
}

func (d *diff) answer(s *Step, e *Expect, got answer) {
	outcome := Word(devices.Worst(got.receipts))
	wanted := []Word{Word(devices.Verified)}
	if got.task != nil {
		outcome, wanted = Word(got.task.Outcome), []Word{Word(agent.Done), Word(agent.Answered), Word(agent.Scheduled)}
		d.unless(contains(got.task.Reply, e.Reply), "reply", e.Reply, got.task.Reply)
	}
	switch {
	case e.Outcome != "":
		wanted = []Word{e.Outcome}
	case e.Outcomes != nil:
		wanted = []Word{outcome}
	case s.Deny != "" || (e.Rule != "" && got.task == nil):
		wanted = []Word{Word(devices.Denied)}
	}
	d.unless(slices.Contains(wanted, outcome), "outcome", wanted[0], outcome)
	if e.Outcomes != nil {
		counts := map[devices.Outcome]int{}
		for _, receipt := range got.receipts {
			counts[receipt.Outcome]++
		}
		for _, kind := range slices.Sorted(maps.Keys(e.Outcomes)) {
			d.unless(counts[kind] == e.Outcomes[kind], string(kind), e.Outcomes[kind], counts[kind])
		}
	}
	// The details are those of the write that went worst.
	var worst devices.Receipt
	if i := slices.IndexFunc(got.receipts, func(r devices.Receipt) bool { return r.Outcome == devices.Worst(got.receipts) }); i >= 0 {
		worst = got.receipts[i]
	}
	d.unless(e.Rule == "" || e.Rule == worst.Rule, "rule", e.Rule, cmp.Or(worst.Rule, "none"))
	d.unless(e.Evidence == "" || e.Evidence == worst.Evidence, "evidence", e.Evidence, worst.Evidence)
	d.unless(contains(worst.Reason, e.Reason), "reason", e.Reason, cmp.Or(worst.Reason, "none"))
	if e.Attempts != nil {
		d.unless(*e.Attempts == worst.Attempts, "attempts", *e.Attempts, worst.Attempts)
	}
}

func (r *run) compareDevices(d *diff, e *Expect) {
	state := func(what string, texts []string, of func(id string) devices.State) {
		for _, text := range texts {
			device, want, _ := r.names.state(text) // checkExpect has read it
			got := of(device.ID)
			d.unless(device.Matches(want, got), what, text, device.ID+" "+cmp.Or(got.String(), "is not known"))
		}
	}
	state("truly", e.Truly, r.truth)
	state("shown", e.Shown, r.shown)
	count := func(what string, counts map[string]int, of func(*simulators.Body) int) {
		for _, id := range slices.Sorted(maps.Keys(counts)) {
			body, _ := r.rig.House.Body(id) // checkExpect has found it
			d.unless(of(body) == counts[id], what+" of "+id, counts[id], of(body))
		}
	}
	count("starts", e.Starts, (*simulators.Body).Starts)
	count("pulses", e.Pulses, (*simulators.Body).Pulses)
}

func (r *run) truth(id string) devices.State {
	if body, err := r.rig.House.Body(id); err == nil {
		return body.Truth()
	}
	return r.shown(id) // a virtual device lives in the gateway
}

func (r *run) shown(id string) devices.State {
	if r.rig.Hub == nil {
		return nil
	}
	status, _ := r.rig.Hub.Engine.Device(owner, r.id(id)) // the owner sees every device
	return status.State
}

func (r *run) alerts() []string {
	if r.rig.Hub == nil {
		return []string{"unknown, since the gateway is not running"}
	}
	ids := []string{}
	for _, alert := range r.rig.Hub.Engine.Alerts(owner) {
		if alert.Kind == devices.AlertApproval {
			alert.ID = "approval/" + alert.Device // a write's id is different each time
		}
		ids = append(ids, alert.ID)
	}
	slices.Sort(ids)
	return ids
}

func (r *run) compareEvents(d *diff, id string, want []string) {
	r.mu.Lock()
	events := r.events[r.id(id)]
	delete(r.events, r.id(id))
	r.mu.Unlock()
	met := slices.EqualFunc(want, events, func(text string, event devices.Event) bool {
		changes, cause, _ := strings.Cut(text, " by ")
		device, state, _ := r.names.state(id + " " + changes) // checkExpect has read it
		return device.Matches(state, after(event)) && (cause == "" || cause == string(event.Cause))
	})
	got := make([]string, len(events))
	for i, event := range events {
		got[i] = eventText(event)
	}
	d.unless(met, "events of "+id, "["+strings.Join(want, ", ")+"]", "["+strings.Join(got, ", ")+"]")
}

func after(event devices.Event) devices.State {
	state := devices.State{}
	for name, change := range event.Changes {
		state[name] = change.To
	}
	return state
}

func eventText(event devices.Event) string {
	return after(event).String() + " by " + string(event.Cause)
}

func receiptText(r devices.Receipt) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s by %s: %s: %s", r.Device, r.Request(), r.By, r.Outcome, r.Reason), ": ")
}
