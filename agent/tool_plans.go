package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"readback/agent/internal/grammar"
	"readback/agent/internal/reply"
	"readback/devices"
)

// maxEntries bounds a list in a tool's result.
const maxEntries = 50

// Due is something that is to come.
type Due struct {
	ID string `json:"id"`
	// Name is a sentence, or a routine's name.
	Name    string   `json:"name"`
	Devices []string `json:"devices,omitempty"`
	// At is zero for a watch.
	At      time.Time `json:"at,omitzero"`
	Repeats bool      `json:"repeats,omitempty"`
	By      string    `json:"by,omitempty"`
	// NeedsApproval says why a person will have to approve it when it is due.
	NeedsApproval string `json:"needs_approval,omitempty"`
	Cancellable   bool   `json:"cancellable"`
}

func (t *task) noteDue(e Appointment) {
	t.details.Scheduled = append(t.details.Scheduled, Due{
		ID: e.ID, Name: e.Name, Devices: e.Devices, At: e.Next, Repeats: e.Repeats, By: e.By, NeedsApproval: e.Approval, Cancellable: e.isOf(t.caller),
	})
}

// plainly is the voice of the task's reply.
func (a *Agent) plainly(t *task) reply.Voice { return a.voice(t, grammar.Detect(t.ask.Text)) }

func (a *Agent) setLater(_ context.Context, t *task, arguments json.RawMessage) (string, error) {
	in, err := decode[struct {
		Device, After, At string
		Set               devices.State
		For               devices.Duration
	}](arguments)
	if err != nil {
		return "", err
	}
	s, err := findDevice(a.house.Devices(t.caller), in.Device)
	if err != nil {
		return "", err
	}
	if len(in.Set) == 0 {
		return "", errors.New(`give set, like {"on":false} or {"portions":1}`)
	}
	req, err := requestOf(s.Kind, in.Set)
	if err != nil {
		return "", err
	}
	req.Device, req.For = s.ID, cmp.Or(in.For, req.For)
	wait, err := a.readFuture(in.At, in.After)
	if err != nil || wait == 0 {
		return "", cmp.Or(err, errors.New("give after, like 20m, or at"))
	}
	return a.putOff(t, s.Device, req, wait)
}

func (a *Agent) putOff(t *task, d devices.Device, req devices.Request, wait time.Duration) (string, error) {
	what := fmt.Sprintf("set %s %s", req.Device, req)
	id, due, err := a.opts.Routines.Delay(t.caller, wait, a.plainly(t).Wish(d, req), []devices.Request{req})
	if foreseen, denied := errors.AsType[Foreseen](err); denied {
		t.lookedUp = append(t.lookedUp, foreseen.Receipt)
		return "", fmt.Errorf("at %s it would be denied: %w", a.stamp(foreseen.Receipt.Time), err)
	} else if err != nil {
		return "", err
	}
	v, due := a.plainly(t), due.Round(time.Second)
	t.deed = v.Sentences(v.Say("scheduled", v.Time(due), v.Duration(roughly(wait)), v.Wish(d, req)))
	text := fmt.Sprintf("Delay %s is to %s at %s, if the checks pass again then. %s takes its id.", id, what, a.then(due), toolCancel)
	e, waits := a.appointment(t.caller, id)
	if waits {
		t.noteDue(e)
	}
	if e.Approval != "" {
		t.deed = v.Sentences(t.deed, v.Say("will_ask"))
		text += "\nIt will need a person's approval at that time, and is dropped without one: " + oneLine(e.Approval) + ". Tell the person."
	}
	return text, ErrLater
}

func (a *Agent) listScheduled(_ context.Context, t *task, arguments json.RawMessage) (string, error) {
	if _, err := decode[struct{}](arguments); err != nil {
		return "", err
	}
	now, _ := a.house.Now()
	all, holds := a.opts.Planner.Agenda(t.caller, now), a.opts.Records.Holds(t.caller)
	lines := []string{a.timeLine(t)}
	for _, hold := range holds {
		lines = append(lines, a.holdLine(hold))
	}
	t.details.Holds, t.details.Cut = holds, len(all) > maxEntries
	if len(all) == 0 {
		lines = append(lines, "Nothing is scheduled.")
	}
	for i, e := range all {
		if i >= maxEntries && !e.isOf(t.caller) {
			continue
		}
		t.noteDue(e)
		lines = append(lines, a.dueLine(t, e))
	}
	if t.details.Cut {
		lines = append(lines, "Later entries of others are left out; read_files has them all in triggers.md.")
	}
	return strings.Join(lines, "\n"), nil
}

func (a *Agent) dueLine(t *task, e Appointment) string {
	line := fmt.Sprintf("%s: %s on %s", e.ID, quoted(e.Name), oneLine(strings.Join(e.Devices, ", ")))
	switch {
	case e.Next.IsZero():
		line += ", a watch"
	case e.Repeats:
		line += ", repeats, next at " + a.then(e.Next)
	default:
		line += ", at " + a.then(e.Next)
	}
	if e.Approval != "" {
		line += "; will need a person's approval"
	}
	if e.isOf(t.caller) {
		line += "; yours to cancel"
	}
	return line
}

func (a *Agent) cancelScheduled(_ context.Context, t *task, arguments json.RawMessage) (string, error) {
	in, err := decode[struct{ ID string }](arguments)
	if err != nil {
		return "", err
	}
	e, found := a.appointment(t.caller, in.ID)
	switch {
	case !found:
		return "", fmt.Errorf("nothing is scheduled under the id %s, or it has come due; see %s. A hold is lifted only by a person", label(in.ID), toolAgenda)
	case !e.isOf(t.caller):
		return "", errors.New("only a person can cancel this, since you did not schedule it; " + toolHold + " can keep its devices from starting")
	}
	if err := a.opts.Planner.CallOff(t.caller, e.ID); err != nil {
		return "", err
	}
	v := a.plainly(t)
	t.deed = v.Sentences(v.Say("called_off", e.Name))
	a.undone.addDeed(t.caller, deed{Task: t.id})
	return fmt.Sprintf("Cancelled %s: %s. No device was moved.", e.ID, quoted(e.Name)), nil
}

func (a *Agent) placeHold(_ context.Context, t *task, arguments json.RawMessage) (string, error) {
	in, err := decode[struct {
		selection
		Kind               devices.Kind
		Until, For, Reason string
	}](arguments)
	if err != nil {
		return "", err
	}
	house := a.house.Devices(t.caller)
	group, err := in.group(in.Kind, house)
	if err != nil {
		return "", err
	}
	length, err := a.readFuture(in.Until, in.For)
	if err != nil {
		return "", err
	}
	var until time.Time
	if now, _ := a.house.Now(); length > 0 {
		until = now.Add(length)
	}
	hold, err := a.opts.Records.Hold(t.caller, group, until, in.Reason)
	if err != nil {
		return "", err
	}
	a.undone.addDeed(t.caller, deed{Task: t.id, Hold: hold.ID})
	hold.Until = hold.Until.Round(time.Second)
	t.details.Holds = []Hold{hold}
	q, unexplained := &inquiry{voice: a.plainly(t)}, Hold{Devices: hold.Devices, Until: hold.Until} // the reason is a model's words
	t.deed = q.voice.Sentences(q.wordHold(unexplained))
	lines := []string{a.holdLine(hold), "Only a person can lift it early."}
	for _, s := range house {
		if running, _ := s.Running(s.State); running && slices.Contains(hold.Devices, s.ID) {
			lines = append(lines, s.ID+" was last seen running, and the hold does not stop it.")
		}
	}
	return firstLines(lines), nil
}

// group is the selection as a hold takes it. A name outranks an area or a kind.
func (chosen selection) group(kind devices.Kind, house []devices.Status) (group devices.Group, err error) {
	for _, name := range append(chosen.Devices, chosen.Device) {
		if name == "" {
			continue
		}
		s, err := findDevice(house, name)
		if err != nil {
			return group, err
		}
		if s.Kind.ReadOnly() {
			return group, fmt.Errorf("%s is a %s, which has no starts to hold", s.ID, s.Kind)
		}
		group.Devices = append(group.Devices, s.ID)
	}
	switch {
	case len(group.Devices) > 0:
		return group, nil
	case strings.EqualFold(chosen.Area, wholeHouse) && kind != "":
		return devices.Group{Kind: kind}, nil
	case strings.EqualFold(chosen.Area, wholeHouse), chosen.Area == "" && kind == "":
		return group, errors.New("give devices, one area, or a kind")
	}
	return devices.Group{Area: chosen.Area, Kind: kind}, nil
}

func (a *Agent) holdLine(hold Hold) string {
	line := fmt.Sprintf("hold %s by %s: %s cannot start until ", hold.ID, hold.By, oneLine(strings.Join(hold.Devices, ", ")))
	if hold.Until.IsZero() {
		line += "a person lifts it"
	} else {
		line += a.then(hold.Until)
	}
	if hold.Reason != "" {
		line += ", because " + quoted(hold.Reason)
	}
	if !hold.Durable {
		line += "; it could not be stored, so a restart would lift it"
	}
	return line
}
