package tasmota

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	"readback/internal/clock"
)

const (
	firstReask = 300 * time.Millisecond
	maxProbes  = 3
	// copyGap is how closely the second copy of a message follows the first.
	copyGap = 5 * time.Millisecond
)

// reads tells the answer to this read from a late answer to an earlier one.
//
// Firmware with rules repeats a token before it answers, which proves the order. For
// other firmware the driver counts: answers come in the order of the questions.
type reads struct {
	fenced    bool
	probes    int
	asked     []question
	open      *read
	leftovers talk.Leftovers
	// last is the latest answer, by which a second copy of it is known.
	last   string
	lastAt time.Time
}

type question struct {
	read *read
	at   time.Time
	// behind is true if an earlier question was still unanswered.
	behind bool
}

type read struct {
	// token is empty for a read without a fence, and passed is true once it has come back.
	token  string
	passed bool
	began  time.Time
	// spare is how many of its answers a read without a fence has yet to pass over.
	spare  int
	answer chan devices.Observation
	again  chan struct{}
}

// Read implements devices.Driver.
func (d *Driver) Read(ctx context.Context) (devices.Observation, error) {
	if d.device.Traits.OneWay || d.cfg.Sleepy || d.device.Kind == devices.Button {
		return devices.Observation{}, devices.ErrNoRead
	}
	select {
	case d.readGate <- struct{}{}:
		defer func() { <-d.readGate }()
	case <-ctx.Done():
		return devices.Observation{}, ctx.Err()
	}
	mark := d.loan.mark()
	obs, err := d.read(ctx)
	if on, known := d.device.Running(obs.State); known && !on {
		_ = d.giveBack(ctx, mark) // the next read tries again
	}
	return obs, err
}

func (d *Driver) read(ctx context.Context) (devices.Observation, error) {
	r, probe := d.beginRead()
	defer d.endRead()
	if probe {
		_ = d.command(ctx, "Var16", "") // a query; without its answer reads stay unfenced
	}
	timer := time.NewTimer(firstReask)
	defer timer.Stop()
	for patience, burst := firstReask, true; ; {
		if err := d.ask(ctx, r); err != nil {
			return devices.Observation{}, err
		}
		select {
		case obs := <-r.answer:
			return obs, nil
		case <-r.again:
			if burst {
				d.askForSpares(ctx, r)
			}
			burst = false
			_ = clock.Sleep(ctx, copyGap) // so that the next answer cannot be taken for a copy
		case <-timer.C:
			patience = min(2*patience, talk.LastReask)
			timer.Reset(patience)
		case <-ctx.Done():
			return devices.Observation{}, ctx.Err()
		}
	}
}

// askForSpares saves a slow device a round trip for each answer that is to be passed over.
func (d *Driver) askForSpares(ctx context.Context, r *read) {
	d.mu.Lock()
	count := r.spare
	d.mu.Unlock()
	for ; count > 0 && clock.Sleep(ctx, talk.BurstGap) == nil; count-- {
		_ = d.ask(ctx, r) // the question after these fails too
	}
}

func (d *Driver) beginRead() (r *read, probe bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open = &read{began: time.Now(), answer: make(chan devices.Observation, 1), again: make(chan struct{}, 1)}
	if d.fenced {
		d.open.token = newToken()
		return d.open, false
	}
	d.open.spare = d.leftovers.Spare()
	if probe = d.probes < maxProbes && (d.cfg.Fence == nil || *d.cfg.Fence); probe {
		d.probes++
	}
	return d.open, probe
}

func newToken() string { return "rb" + rand.Text()[:10] }

func (r *read) askAgain() {
	select {
	case r.again <- struct{}{}:
	default:
	}
}

func (d *Driver) endRead() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open = nil
}

func (d *Driver) ask(ctx context.Context, r *read) error {
	d.mu.Lock()
	token := r.token
	d.dropOldQuestions()
	d.asked = append(d.asked, question{r, time.Now(), len(d.asked) > 0})
	d.mu.Unlock()
	// A Backlog would join the two, but it also drops the pauses from whatever the owner has queued.
	if token != "" {
		if err := d.command(ctx, "Var16", token); err != nil {
			return err
		}
	}
	return d.command(ctx, "Status", d.status)
}

func (d *Driver) dropOldQuestions() {
	d.asked = slices.DeleteFunc(d.asked, func(q question) bool { return time.Since(q.at) > talk.AnswerLasts })
}

func (d *Driver) noteFence(fields talk.Object) {
	token, ok := talk.Field[string](fields, "Var16")
	if !ok {
		return
	}
	d.fenced = d.probes > 0
	switch r := d.open; {
	case r == nil:
	case r.token != "":
		r.passed = r.passed || r.token == token
	case d.fenced:
		r.token, r.spare = newToken(), 0
		r.askAgain()
	}
}

// answer hands a status to the open read, if it can be shown to be younger than that read.
func (d *Driver) answer(obs devices.Observation, payload string) {
	d.dropOldQuestions()
	// Counting a copy would give each later answer to the question after its own.
	mayBeCopy := payload == d.last && time.Since(d.lastAt) < copyGap && len(d.asked) > 0 && d.asked[0].behind
	d.last, d.lastAt = payload, time.Now()
	var answered question
	if len(d.asked) > 0 && !mayBeCopy {
		answered, d.asked = d.asked[0], d.asked[1:]
	}
	r := d.open
	switch {
	case r == nil:
	case r.spare > 0 && answered.read == r:
		r.spare--
		r.askAgain()
	case r.passed || (r.token == "" && answered.read == r):
		// The device keeps up, so repeats that stay unanswered much longer than this one were lost.
		// Kept for their whole life, they would make every later read ask as often again.
		life := min(max(4*time.Since(answered.at), firstReask), talk.AnswerLasts)
		for i := range d.asked {
			d.asked[i].at = time.Now().Add(life - talk.AnswerLasts)
		}
		d.leftovers.Answered(time.Since(r.began))
		obs.Time, obs.TimerArmed = d.receivedAt, d.timerArmed()
		d.open = nil
		r.answer <- obs
	case r.token == "":
		r.askAgain() // the earlier question may have been lost, and this was our answer after all
	}
}
