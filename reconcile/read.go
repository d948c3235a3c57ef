package reconcile

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"readback/devices"
	"readback/reconcile/internal/observed"
)

const (
	maxUnread = 32
	// maxRacedReads bounds how often a read is repeated because a report crossed its answer.
	maxRacedReads = 2
)

var errNoAnswer = errors.New("the device did not answer")

// readCounter orders a unit's reads against each other and against its sends, without a clock.
type readCounter struct {
	begun uint64
	// answer is that of the read with the number answered.
	answered uint64
	answer   devices.Observation
	// unread are the writes that may have landed since the last answer. Only max_step needs them.
	unread []*write
}

func (c *readCounter) awaitRead(w *write) {
	w.readsBefore = math.MaxUint64
	c.unread = append(c.unread[max(len(c.unread)-maxUnread, 0):], w)
}

func (c *readCounter) noteAnswer(number uint64, obs devices.Observation) {
	c.answered, c.answer = number, obs
	c.unread = slices.DeleteFunc(c.unread, func(w *write) bool { return w.readsBefore < number })
}

// read asks the device. Callers that wait together share a read that began after they all asked.
func (e *Engine) read(ctx context.Context, u *unit) (obs devices.Observation, err error) {
	var asked, number, hints, heard uint64
	e.view(func(*state) { asked = u.reads.begun })
	select {
	case u.readGate <- struct{}{}:
		defer func() { <-u.readGate }()
	case <-ctx.Done():
		return obs, errNoAnswer
	}
	e.update(func(*tx) {
		switch {
		case u.reads.answered > asked:
			obs = u.reads.answer
		case !u.started:
			err = u.notStarted()
		default:
			u.reads.begun++
			number, hints, heard = u.reads.begun, u.readings.Hints(), u.readings.Heard()
		}
	})
	if number == 0 {
		return obs, err
	}
	for races, taken := 0, false; !taken; races++ {
		obs, err = u.driver.Read(ctx)
		e.update(func(t *tx) {
			obs.State = observed.Usable(u.Device, obs.State)
			if err == nil && races < maxRacedReads && u.readings.Crossed(obs, heard) {
				heard = u.readings.Heard()
				return
			}
			taken = true
			if err = t.checkAnswer(u, obs, err); err == nil {
				t.takeAnswer(u, obs, number, hints)
			}
		})
	}
	return obs, err
}

// checkAnswer says why a read gave no evidence, if it gave none.
func (t *tx) checkAnswer(u *unit, obs devices.Observation, err error) error {
	switch {
	case u.membership == dismissed || errors.Is(err, devices.ErrNoRead):
		return cmp.Or(err, errNoAnswer)
	case errors.Is(err, context.Canceled):
		return errNoAnswer
	case errors.Is(err, context.DeadlineExceeded):
		err = errNoAnswer
	case err == nil && !obs.Evidence.Verifies():
		u.readings.Assume(u.Device, obs.State, t.now())
		return errors.New("the device's answer may come from a cache")
	}
	if err != nil {
		t.announceIf(u, u.readings.Miss(err.Error()))
	}
	return err
}

func (t *tx) takeAnswer(u *unit, obs devices.Observation, number, hintsBefore uint64) {
	u.reads.noteAnswer(number, obs)
	// A hint that came during the read may be newer than its answer.
	hint := u.readings.Hint()
	u.polling.again = u.readings.Hints() != hintsBefore && (len(hint) == 0 || !u.Device.Matches(hint, obs.State))
	u.polling.last = t.now()
	u.readings.DropHints()
	t.noteBattery(u, obs.Battery)
	t.applyObservation(u, obs)
}

// readBriefly is read within the device's own time limit.
func (e *Engine) readBriefly(ctx context.Context, u *unit) (devices.Observation, error) {
	var limit time.Duration
	e.view(func(*state) { limit = u.readTimeout() })
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return e.read(ctx, u)
}

// evidenceSince reads a device. Of one that cannot be asked, it returns what was observed since the count.
func (e *Engine) evidenceSince(ctx context.Context, u *unit, heard uint64) (devices.Observation, error) {
	obs, err := e.read(ctx, u)
	if !errors.Is(err, devices.ErrNoRead) {
		return obs, err
	}
	err = errors.New("the device has not reported since")
	e.view(func(*state) {
		if since := u.readings.Since(heard); len(since.State) > 0 {
			obs, err = since, nil
		}
	})
	return obs, err
}

// current is a fresh reading, or the last live report of a device that cannot be asked.
func (e *Engine) current(ctx context.Context, u *unit) (devices.Observation, error) {
	obs, err := e.readBriefly(ctx, u)
	if !errors.Is(err, devices.ErrNoRead) {
		return obs, err
	}
	err = errors.New("the device has not reported lately")
	e.view(func(s *state) {
		if u.readings.Available() && u.readings.Age(u.mainProperty(), s.now()) <= u.maxAge() {
			obs, err = u.readings.Latest(), nil
		}
	})
	return obs, err
}
