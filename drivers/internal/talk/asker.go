package talk

import (
	"context"
	"sync"
	"time"

	"readback/devices"
)

const (
	// FirstReask is when an unanswered question is first repeated. Each further wait is twice as long.
	FirstReask = 400 * time.Millisecond
	// LastReask is the longest such wait.
	LastReask = 2500 * time.Millisecond
)

// Asker reads a device whose answers look like its other reports. Answers come in the order of
// the questions and commands, so it counts those that are still due, and takes none of them for
// the answer to a later read. In doubt it does not count a message, which only costs a question.
type Asker struct {
	properties []devices.Property
	gate       chan struct{}

	mu          sync.Mutex
	tallies     map[devices.Property]*tally
	last        devices.State
	open        *read
	leftovers   Leftovers
	commandedAt time.Time
}

type read struct {
	state devices.State
	// answers counts by property. The first spare of them are passed over, in case the count is ahead.
	answers map[devices.Property]int
	spare   int
	// heard is true if the device has spoken since the last question.
	heard bool
	wake  chan struct{}
}

// NewAsker returns an Asker whose reads wait for each of the properties. The first one is essential.
func NewAsker(properties []devices.Property) *Asker {
	a := &Asker{properties: properties, gate: make(chan struct{}, 1), tallies: map[devices.Property]*tally{}}
	for _, name := range properties {
		a.tallies[name] = &tally{}
	}
	return a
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
func (a *Asker) Commanded() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.commandedAt = time.Now()
	if r := a.open; r != nil {
		clear(r.answers)
		r.spare = max(r.spare, 1)
	}
	for _, t := range a.tallies {
		t.disown()
		t.expect(question{report: true})
	}
}

// Reconnected sits out the state that a device publishes when it connects. Questions stay due,
// since those that were on their way may still be answered.
func (a *Asker) Reconnected() { a.expect(question{report: true}) }

func (a *Asker) expect(q question) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, t := range a.tallies {
		t.expect(q)
	}
}

// Hear takes a live message, and reports whether it holds news that no read returns.
// A zero Value says that the device spoke of the property, and that it has no value now.
func (a *Asker) Hear(state devices.State) (news bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for name, value := range state {
		last, known := a.last[name]
		changed := !known || last != value
		t, r := a.tallies[name], a.open
		if t == nil {
			news = news || changed
			continue
		}
		answered := t.count(changed, value.Type() == devices.TypeNumber)
		if r == nil {
			news = news || changed
			continue
		}
		if answered.read == r {
			r.answers[name]++
		}
		if _, has := r.state[name]; answered.read == r && r.answers[name] > r.spare {
			r.state[name] = value
			t.settle(time.Since(answered.at))
		} else {
			news = news || changed
			r.heard = r.heard || name == a.properties[0] || (!has && len(r.state) > 0)
		}
		select {
		case r.wake <- struct{}{}:
		default:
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
	began := time.Now()
	r, burst := a.begin()
	defer a.end()
	timer := time.NewTimer(FirstReask)
	defer timer.Stop()
	for wait, questions, overdue := FirstReask, 1, 0; ; {
		if err := a.ask(ctx, r, questions, ask); err != nil {
			return nil, err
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
		if _, essential := state[a.properties[0]]; essential && timedOut {
			overdue++
		}
		// A property that the device keeps quiet about must not hide the others for good.
		done := len(state) == len(a.properties) || overdue > 1
		if done {
			a.leftovers.Answered(time.Since(began))
		}
		a.mu.Unlock()
		switch {
		case done:
			return Known(state), nil
		case heard: // an earlier question may have been lost, and that was our answer
			questions, burst = 1+burst, 0
		case timedOut:
			questions = 1
		default:
			questions = 0
		}
	}
}

// begin opens a read, and says how many more questions it needs for certain.
func (a *Asker) begin() (r *read, burst int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open = &read{
		state: devices.State{}, answers: map[devices.Property]int{}, spare: a.leftovers.Spare(), wake: make(chan struct{}, 1),
	}
	// A periodic report cannot be told from an answer, and must not verify a command.
	if time.Since(a.commandedAt) < AnswerLasts {
		a.open.spare = max(a.open.spare, 1)
	}
	return a.open, a.open.spare
}

func (a *Asker) end() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open = nil
}

// ask keeps questions far enough apart for their answers not to look like copies.
func (a *Asker) ask(ctx context.Context, r *read, questions int, ask func(context.Context) error) error {
	for i := range questions {
		wait := a.untilNoCopy()
		if i > 0 {
			wait = BurstGap
		}
		if wait > 0 && !Sleep(ctx, wait) {
			return ctx.Err()
		}
		a.expect(question{read: r})
		if err := ask(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (a *Asker) untilNoCopy() (wait time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, t := range a.tallies {
		wait = max(wait, copyGap-time.Since(t.heardAt))
	}
	return wait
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
