package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
)

const (
	superviseEvery = time.Second
	// silentAfter is how long an important device may be unreachable before a person is told.
	silentAfter = time.Minute
)

func (e *Engine) watch() {
	for round := 1; sleep(e.ctx, superviseEvery); round++ {
		e.mu.Lock()
		e.supervise()
		retry := round%5 == 0 && slices.ContainsFunc(e.order, func(u *unit) bool { return !u.started })
		e.unlock()
		if retry {
			e.startDrivers()
		}
	}
}

// supervise does everything that depends on time passing, and not on news.
func (e *Engine) supervise() {
	e.creditDowntime()
	e.watchClock()
	e.watchStorage()
	e.expireHolds()
	e.expireApprovals()
	e.checkTrips()
	now := e.time.now()
	for _, u := range e.order {
		e.superviseRun(u)
		e.pursue(u)
		e.syncTimer(u)
		e.watchSilence(u, now)
		if u.Device.Kind == devices.Sensor && now.Sub(u.eventAt) >= sensorEventGap && !maps.Equal(u.state, u.verified) {
			e.settle(u)
		}
		if !u.polling && u.active == nil && (u.polledAt.IsZero() || now.Sub(u.polledAt) >= u.pollEvery(now)-superviseEvery/2) {
			e.pollInTurn(u)
		}
	}
	// Silent devices keep their places for seconds, so more are given out each round.
	e.startDuePolls(pollsAtOnce)
}

// react applies the rules that read a unit, after news of it.
func (e *Engine) react(u *unit) {
	if u.feedsTrip {
		e.checkTrips()
	}
	for _, other := range slices.Concat(u.dependants, u.metered) {
		e.superviseRun(other)
		e.syncTimer(other)
	}
	e.syncTimer(u)
}

// mayRun reports whether what a device depends on allows it to run.
func (e *Engine) mayRun(u *unit) bool {
	return e.world().Interlocks(u.Limits) == nil && (u.Run == nil || !u.Run.ForZones || u.hasOpenZone())
}

// superviseRun shuts a running device that may no longer run.
func (e *Engine) superviseRun(u *unit) {
	if len(u.needs) > 0 {
		e.world().Track(devices.Condition{All: u.Limits.Requires, Any: u.Limits.Excludes})
	}
	if u.Run == nil || u.Run.Owed || u.ghost {
		return
	}
	switch trip := e.tripOf(u); {
	case trip != "":
		e.owe(u, "the trip "+trip+" is latched")
	case e.latches.EmergencyStop != nil && u.guarded() && !u.Device.Essential:
		e.owe(u, "the emergency stop is latched")
	case u.outranLimits(e.time.now()):
		e.owe(u, "it has run as long as its limits allow")
	case u.Run.ForZones && !u.hasOpenZone():
		e.oweQuietly(u, "its last zone is closing")
	default:
		if reason := cmp.Or(e.brokenInterlock(u), e.spentBudget(u)); reason != "" {
			e.owe(u, reason)
		}
	}
}

// outranLimits is the second line of defence, behind the timer of the run's deadline.
func (u *unit) outranLimits(now time.Time) bool {
	run, limit := u.Run, u.Limits.MaxOn.Limit()
	return run.overdue(now, superviseEvery) || (limit > 0 && run.live && !run.Since.IsZero() && now.Sub(run.Since) > limit+superviseEvery)
}

func (e *Engine) brokenInterlock(u *unit) string {
	if len(u.needs) == 0 || e.awaitsFirstReadings(u) {
		return ""
	}
	world := e.world()
	// What merely may be so denies a start. Only what is observed stops a run for excludes.
	denial := world.Interlocks(safety.Limits{Requires: u.Limits.Requires})
	if denial != nil {
		return denial.Reason
	}
	for _, c := range u.Limits.Excludes {
		if world.Judge(c, safety.AsObserved) != safety.No {
			return "excludes: it may not run while " + c.String()
		}
	}
	return ""
}

// awaitsFirstReadings spares a device that is found running at start until its interlocks have had time to answer.
func (e *Engine) awaitsFirstReadings(u *unit) bool {
	return slices.ContainsFunc(u.needs, func(other *unit) bool {
		return other.seenAt.IsZero() && time.Since(other.born) < 2*other.readTimeout()
	})
}

// watchSilence tells a person when a device that safety relies on has gone quiet.
func (e *Engine) watchSilence(u *unit, now time.Time) {
	if u.ghost || u.Device.Traits.OneWay || (!u.feedsTrip && u.Device.Risk != devices.Irreversible) {
		return
	}
	quiet := time.Since(u.born)
	if !u.seenAt.IsZero() {
		quiet = now.Sub(u.seenAt)
	}
	tooLong := u.Device.Traits.Sleepy && quiet > cmp.Or(u.freshness, u.maxAge())
	if tooLong || (u.misses >= missesUntilUnavailable && quiet > silentAfter) || (!u.started && quiet > silentAfter) {
		e.setAvailable(u, false, cmp.Or(u.problem, "the device has not reported"))
		e.raise(devices.AlertSilent, u.Device.ID, u.Device.Name+" has gone silent: "+u.problem+".")
	} else if !u.seenAt.IsZero() && u.available {
		e.clearAlert(devices.AlertSilent, u.Device.ID)
	}
}

func storageReason(err error) string {
	return "the journal cannot be written (" + err.Error() + "); lifts when it can"
}

func (e *Engine) storageFault() string {
	if lost := e.latches.JournalLost; lost != "" {
		return lost + "; lifts when a person resumes"
	}
	if err := e.opts.Journal.Fault(); err != nil {
		return storageReason(err)
	}
	return ""
}

func (e *Engine) watchStorage() {
	if fault := e.storageFault(); fault != "" {
		e.raise(devices.AlertStorage, "", "Starts are denied, while stops and lights still work: "+fault+".")
	} else {
		e.clearAlert(devices.AlertStorage, "")
	}
}
