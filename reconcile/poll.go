package reconcile

import (
	"cmp"
	"context"
	"time"

	"readback/devices"
	"readback/internal/clock"
	"readback/reconcile/internal/steady"
)

const (
	idlePoll    = time.Minute
	missingPoll = 15 * time.Second
	runningPoll = 5 * time.Second
	// pollGap keeps a chatty device from being read without pause.
	pollGap = 50 * time.Millisecond
	// pollsAtOnce keeps a large house from being read all in one burst, which would hold up commands.
	pollsAtOnce = 128
)

// polling is one unit's background read.
type polling struct {
	running, queued bool
	// again asks for another, once the read or write under way is over.
	again  bool
	cancel context.CancelFunc
	last   steady.Instant
	// notBefore is when a device that is busy with a sequence of its own may be sent something again.
	notBefore steady.Instant
}

// leaveInPeace holds back polls and timers while a device is busy, unless a rule rests on its freshness.
func (t *tx) leaveInPeace(u *unit, busy time.Duration) {
	if until := t.now().Add(busy); busy > 0 && u.links.Freshness == 0 && until.After(u.polling.notBefore) {
		u.polling.notBefore, u.polling.last = until, t.now()
	}
}

func (s *state) inPeace(u *unit) bool { return u.polling.notBefore.After(s.now()) }

// abandon gives up a poll that is under way, so that it does not hold up a write's own read.
func (p *polling) abandon() {
	if p.running {
		p.cancel()
	}
}

// pollQueue has the polls that wait for their turn.
type pollQueue struct {
	running int
	waiting []*unit
}

// Refresh reads every device and pursues every owed shut-off at once, as after a reconnect.
func (e *Engine) Refresh() {
	e.update(func(t *tx) {
		for _, u := range t.order {
			t.pursueNow(u)
			t.pollInTurn(u)
		}
	})
}

// pollInTurn is poll for a round of the house. What safety rests on never waits.
func (t *tx) pollInTurn(u *unit) {
	watched := u.hasRun() || u.tracksRuns() || u.guarded()
	watches := u.links.Freshness > 0 || len(u.links.Witnessed)+len(u.links.Metered) > 0
	switch {
	case watched || watches || u.polling.running || t.polls.running < pollsAtOnce:
		t.poll(u)
	case !u.polling.queued:
		u.polling.queued = true
		t.polls.waiting = append(t.polls.waiting, u)
	}
}

func (t *tx) startQueuedPolls(count int) {
	queue := &t.polls
	for limit := queue.running + count; len(queue.waiting) > 0 && queue.running < limit; queue.waiting = queue.waiting[1:] {
		if u := queue.waiting[0]; u.polling.queued {
			u.polling.queued = false
			t.poll(u)
		}
	}
}

// poll reads the device in the background, or as soon as the read or write under way is over.
func (t *tx) poll(u *unit) {
	if !u.started || u.membership == dismissed || u.cannotBeAsked() {
		return
	}
	if u.polling.running || u.active != nil || t.inPeace(u) {
		u.polling.again = true
		return
	}
	ctx, cancel := context.WithCancel(t.ctx)
	if t.atRest(u) {
		ctx = devices.WithAtRest(ctx)
	}
	u.polling = polling{running: true, cancel: cancel, last: t.now()}
	t.polls.running++
	t.spawn(func(e *Engine) {
		defer cancel()
		_, _ = e.readBriefly(ctx, u) // read has already recorded a failure
		var again bool
		e.view(func(*state) { again = u.polling.again })
		if again {
			_ = clock.Sleep(ctx, pollGap) // a write that cuts it short polls when it is over
		}
		e.update(func(t *tx) {
			u.polling.running = false
			t.polls.running--
			t.startQueuedPolls(1)
			if again || u.polling.again {
				t.poll(u)
			}
		})
	})
}

func (s *state) pollIsDue(u *unit, now steady.Instant) bool {
	if u.polling.running || u.active != nil || s.inPeace(u) {
		return false
	}
	if u.polling.again && !u.polling.notBefore.IsZero() {
		return true
	}
	return u.polling.last.IsZero() || now.Sub(u.polling.last) >= s.pollEvery(u, now)-superviseEvery/2
}

// atRest reports whether nothing rests on a poll. A device whose runs count may have been
// started unheard, so only its regular polls are such, and not those after a start or a gap.
func (s *state) atRest(u *unit) bool {
	now := s.now()
	watched := u.Verify.Poll != 0 || u.hasRun() || u.links.FeedsTrip
	hurried := s.pollEvery(u, now) < cmp.Or(u.Device.Traits.Poll, idlePoll)
	regular := !u.polling.last.IsZero() && s.pollIsDue(u, now)
	return !watched && !hurried && (regular || !u.tracksRuns())
}

func (s *state) pollEvery(u *unit, now steady.Instant) time.Duration {
	every, links := cmp.Or(u.Verify.Poll.Std(), u.Device.Traits.Poll, idlePoll), u.links
	switch {
	case u.ledger.MayStartLate(now), u.readings.Moving(), u.readings.MissedOnce(), s.some(links.Metered, (*unit).hasRun):
		return superviseEvery
	case s.some(links.Dependants, (*unit).hasRun):
		return min(every, runningPoll, cmp.Or(links.Freshness/3, runningPoll))
	case u.ledger.Timed(), s.some(links.Witnessed, (*unit).hasRun):
		every = min(every, runningPoll)
	case u.readings.Missing():
		every = min(every, missingPoll)
	}
	timed := s.some(links.Dependants, func(other *unit) bool { return other.links.Interlocks.Counts() })
	if links.Freshness > 0 && (links.FeedsTrip || timed) {
		every = min(every, links.Freshness/3)
	}
	return every
}
