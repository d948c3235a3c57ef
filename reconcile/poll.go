package reconcile

import (
	"cmp"
	"context"
	"slices"
	"time"

	"readback/devices"
)

const (
	idlePoll    = time.Minute
	runningPoll = 5 * time.Second
	// pollGap keeps a chatty device from being read without pause.
	pollGap = 50 * time.Millisecond
	// pollsAtOnce keeps a large house from being read all in one burst, which would hold up commands.
	pollsAtOnce = 128
)

// Refresh reads every device and pursues every owed shut-off at once, as after a reconnect.
func (e *Engine) Refresh() {
	e.mu.Lock()
	defer e.unlock()
	for _, u := range e.order {
		u.nextPursuit = time.Time{}
		e.pursue(u)
		e.pollInTurn(u)
	}
}

// pollInTurn is poll for a round of the house. What safety rests on never waits.
func (e *Engine) pollInTurn(u *unit) {
	watched := u.Run != nil || u.tracksRuns() || u.guarded() || u.freshness > 0 || len(u.witnessed)+len(u.metered) > 0
	switch {
	case watched || e.polls < pollsAtOnce || u.polling:
		e.poll(u)
	case !u.pollDue:
		u.pollDue, e.duePolls = true, append(e.duePolls, u)
	}
}

func (e *Engine) startDuePolls(count int) {
	for limit := e.polls + count; len(e.duePolls) > 0 && e.polls < limit; e.duePolls = e.duePolls[1:] {
		if u := e.duePolls[0]; u.pollDue {
			u.pollDue = false
			e.poll(u)
		}
	}
}

// poll reads the device in the background, or as soon as the read or write under way is over.
func (e *Engine) poll(u *unit) {
	if !u.started || u.gone || u.cannotBeAsked() {
		return
	}
	if u.polling || u.active != nil {
		u.pollAgain = true
		return
	}
	u.polling, u.pollAgain, u.pollDue, u.polledAt = true, false, false, e.time.now()
	e.polls++
	ctx, cancel := context.WithCancel(e.ctx)
	u.cancelPoll = cancel
	e.spawn(func() {
		defer cancel()
		_, _ = e.readBriefly(ctx, u) // read has already recorded a failure
		e.mu.Lock()
		again := u.pollAgain
		e.mu.Unlock()
		if again {
			sleep(ctx, pollGap)
		}
		e.mu.Lock()
		defer e.unlock()
		e.polls--
		e.startDuePolls(1)
		if u.polling = false; again || u.pollAgain {
			e.poll(u)
		}
	})
}

func (u *unit) pollEvery(now time.Time) time.Duration {
	every := cmp.Or(u.Verify.Poll.Std(), u.Device.Traits.Poll, idlePoll)
	running := func(other *unit) bool { return other.Run != nil }
	switch {
	case now.Before(u.LateUntil), u.moving, u.misses == 1, slices.ContainsFunc(u.metered, running):
		return superviseEvery
	case slices.ContainsFunc(u.dependants, running):
		return min(every, runningPoll, cmp.Or(u.freshness/3, runningPoll))
	case u.Run != nil && !u.Run.Until.IsZero(), slices.ContainsFunc(u.witnessed, running):
		every = min(every, runningPoll)
	case u.misses > 0:
		every = min(every, 15*time.Second)
	}
	if u.feedsTrip || (u.freshness > 0 && slices.ContainsFunc(u.dependants, (*unit).timesConditions)) {
		every = min(every, u.freshness/3)
	}
	return every
}

// timesConditions reports whether an interlock has a "for", which needs an unbroken record.
func (u *unit) timesConditions() bool {
	var timed func(devices.Condition) bool
	timed = func(c devices.Condition) bool {
		return c.For != 0 || slices.ContainsFunc(c.Any, timed) || slices.ContainsFunc(c.All, timed)
	}
	return slices.ContainsFunc(u.Limits.Requires, timed) || slices.ContainsFunc(u.Limits.Excludes, timed)
}
