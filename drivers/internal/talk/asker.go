package talk

import (
	"context"
	"slices"
	"sync"
	"time"

	"readback/devices"
)

const (
	// FirstReask is when an unanswered question is first repeated. Each further wait is twice as long.
	FirstReask = 400 * time.Millisecond
	// LastReask is the longest such wait.
	LastReask = 2500 * time.Millisecond
	// answerLasts is how long a question or a command may still be answered.
	answerLasts = 10 * time.Second
	// maxDue bounds the answers that a read sits out, since many are lost or never sent.
	maxDue = 8
	// copyGap is how soon a second copy of a message follows the first.
	copyGap = 2 * time.Millisecond
)

// Asker reads a device whose answers look like its other reports. Answers come in the order of
// the questions and commands, so it counts those that are still due, and takes none of them for
// the answer to a later read.
type Asker struct {
	properties []devices.Property
	gate       chan struct{}

	mu   sync.Mutex
	due  map[devices.Property][]question
	open *read
	last devices.State
	// counted is when a message was last taken for an answer, by property.
	counted map[devices.Property]time.Time
}

type question struct {
	// read is nil for a command.
	read *read
	// at is when it was asked, and until when it may still be answered.
	at, until time.Time
}

type read struct {
	state devices.State
	// heard is true if the device has spoken since the last question.
	heard bool
	wake  chan struct{}
}

// NewAsker returns an Asker whose reads wait for each of the properties. The first one is essential.
func NewAsker(properties []devices.Property) *Asker {
	return &Asker{
		properties: properties, gate: make(chan struct{}, 1),
		due: map[devices.Property][]question{}, counted: map[devices.Property]time.Time{},
	}
}

// Names lists a device's properties.
func Names(d devices.Device) []devices.Property {
	names := make([]devices.Property, len(d.Properties))
	for i, spec := range d.Properties {
		names[i] = spec.Name
	}
	return names
}

// Commanded must precede each command, whose acknowledgement is no answer to a read.
// Neither is a second copy of that, which MQTT may deliver.
func (a *Asker) Commanded() {
	// The count may be behind, and the acknowledgement would then be taken for the answer
	// to a question that was asked before the command. So those no longer count.
	a.mu.Lock()
	for _, due := range a.due {
		for i := range due {
			due[i].read = nil
		}
	}
	a.mu.Unlock()
	a.expect(nil)
	a.expect(nil)
}

// Reconnected sits out the state that a device publishes when it connects. Questions stay due,
// since those that were on their way may still be answered.
func (a *Asker) Reconnected() { a.expect(nil) }

func (a *Asker) expect(r *read) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, name := range a.properties {
		due := a.stillDue(name)
		a.due[name] = append(due[max(len(due)-maxDue, 0):], question{r, time.Now(), time.Now().Add(answerLasts)})
	}
}

func (a *Asker) stillDue(name devices.Property) []question {
	return slices.DeleteFunc(a.due[name], func(q question) bool { return time.Now().After(q.until) })
}

// Hear takes a live message, and reports whether it holds news that no read returns.
// A zero Value says that the device spoke of the property, and that it has no value now.
func (a *Asker) Hear(state devices.State) (news bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for name, value := range state {
		var answers *read
		var took time.Duration
		due := a.stillDue(name)
		// Counting a copy would give each later answer to the question after its own.
		if mayBeCopy := a.last[name] == value && time.Since(a.counted[name]) < copyGap; len(due) > 0 && !mayBeCopy {
			a.counted[name] = time.Now()
			answers, took, due = due[0].read, time.Since(due[0].at), due[1:]
		}
		a.due[name] = due
		if answers != nil && answers == a.open {
			answers.state[name] = value
			// The device has shown its pace, so this read's spare questions need not be waited for long.
			for i := range due {
				if due[i].read == answers {
					due[i].until = time.Now().Add(min(time.Second+4*took, answerLasts))
				}
			}
		} else if a.last[name] != value {
			news = true
		}
		if r := a.open; r != nil {
			r.heard = r.heard || (answers != r && name == a.properties[0])
			select {
			case r.wake <- struct{}{}:
			default:
			}
		}
	}
	a.last = a.last.With(state)
	return news
}

// Read calls ask until the device has answered.
func (a *Asker) Read(ctx context.Context, ask func(context.Context) error) (devices.State, error) {
	select {
	case a.gate <- struct{}{}:
		defer func() { <-a.gate }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	r := &read{state: devices.State{}, wake: make(chan struct{}, 1)}
	a.setOpen(r)
	defer a.setOpen(nil)
	timer := time.NewTimer(FirstReask)
	defer timer.Stop()
	for wait, again, overdue := FirstReask, true, 0; ; {
		if again {
			Sleep(ctx, a.untilNoCopy())
			a.expect(r)
			if err := ask(ctx); err != nil {
				return nil, err
			}
		}
		timedOut := false
		select {
		case <-r.wake:
		case <-timer.C:
			wait, timedOut = min(2*wait, LastReask), true
			timer.Reset(wait)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		a.mu.Lock()
		state, heard := r.state.With(nil), r.heard
		r.heard = false
		a.mu.Unlock()
		if _, essential := state[a.properties[0]]; essential && timedOut {
			overdue++
		}
		// A property that the device keeps quiet about must not hide the others for good.
		if len(state) == len(a.properties) || overdue > 1 {
			return Known(state), nil
		}
		again = timedOut || heard // an earlier question may have been lost, and that was our answer
	}
}

// untilNoCopy is how long a question must wait for its answer not to look like a copy.
func (a *Asker) untilNoCopy() (wait time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, at := range a.counted {
		wait = max(wait, copyGap-time.Since(at))
	}
	return wait
}

func (a *Asker) setOpen(r *read) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open = r
}

// Known returns a copy of a state without its zero Values.
func Known(state devices.State) devices.State {
	known := make(devices.State, len(state))
	for name, value := range state {
		if !value.IsZero() {
			known[name] = value
		}
	}
	return known
}
