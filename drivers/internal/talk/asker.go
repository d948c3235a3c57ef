package talk

import (
	"cmp"
	"context"
	"sync"
	"time"

	"readback/devices"
	"readback/internal/clock"
)

const (
	// FirstReask is when an unanswered question is first repeated. Each further wait is twice as long.
	FirstReask = 400 * time.Millisecond
	// LastReask is the longest such wait.
	LastReask = 2500 * time.Millisecond
	// quickReask takes the place of FirstReask for a device that has just answered in half of it.
	quickReask = 100 * time.Millisecond
	// lesserWait is how long a read waits for the other properties once it has the first.
	lesserWait = time.Second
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
	// missed is true if a message since the last question was not counted for this read.
	missed bool
	wake   chan struct{}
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
		} else if _, has := r.state[name]; !has {
			r.missed = r.missed || name == a.properties[0] || len(r.state) > 0
		}
		if answered.read == r && r.answers[name] > r.spare {
			r.state[name] = value
			t.settle(time.Since(answered.at))
		} else {
			news = news || changed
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
	r, burst := a.begin()
	defer a.end()
	timer := time.NewTimer(FirstReask)
	defer timer.Stop()
	began, heard, quick := time.Now(), false, false
	var essentialAt time.Time
	for wait, questions := FirstReask, 1; ; {
		if err := a.ask(ctx, r, questions, ask); err != nil {
			return nil, err
		}
		askedAt := time.Now()
		select {
		case <-r.wake:
			questions = 0
			if !heard { // the device is there, so the spare answers are asked for, all at once
				heard, quick, questions = true, time.Since(askedAt) < quickReask/2, burst
			}
			if quick {
				wait = quickReask
				timer.Reset(wait)
			}
		case <-timer.C:
			wait, questions = min(2*wait, LastReask), 1
			timer.Reset(wait)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		state, missed := a.progress(r)
		if missed { // an earlier question may have been lost, and that was our answer
			questions++
		}
		if _, essential := state[a.properties[0]]; essential {
			essentialAt = cmp.Or(essentialAt, time.Now())
		}
		// A property that the device keeps quiet about must not hide the others for good.
		if len(state) == len(a.properties) || (!essentialAt.IsZero() && time.Since(essentialAt) > lesserWait) {
			a.answered(r, time.Since(began), quick)
			return Known(state), nil
		}
	}
}

func (a *Asker) progress(r *read) (state devices.State, missed bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	missed, r.missed = r.missed, false
	return r.state.With(nil), missed
}

func (a *Asker) answered(r *read, took time.Duration, quick bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if r.spare == maxLeftovers {
		a.leftovers.Answered(took)
	}
	for _, t := range a.tallies {
		if quick { // or a busy device would be asked ever more often
			t.keep(maxUnanswered)
		}
	}
}

// begin opens a read, and says how many more questions it needs for certain.
func (a *Asker) begin() (r *read, burst int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open = &read{state: devices.State{}, answers: map[devices.Property]int{}, wake: make(chan struct{}, 1)}
	// Neither a periodic report nor a leftover may verify a command.
	if spare := a.leftovers.Spare(); time.Since(a.commandedAt) < AnswerLasts {
		a.open.spare = max(spare, 1)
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
		if clock.Sleep(ctx, wait) != nil {
			return ctx.Err()
		}
		a.asked(r)
		if err := ask(ctx); err != nil {
			return err
		}
	}
	return nil
}

// asked notes a question, which makes up for all that was missed so far.
func (a *Asker) asked(r *read) {
	a.expect(question{read: r})
	a.mu.Lock()
	defer a.mu.Unlock()
	r.missed = false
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
