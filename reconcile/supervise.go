package reconcile

import (
	"cmp"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/clock"
	"readback/safety"
)

const (
	superviseEvery = time.Second
	// silentAfter is how long an important device may be unreachable before a person is told.
	silentAfter = time.Minute
	// driverRetryRounds is how often a driver that could not start is tried again.
	driverRetryRounds = 5
)

func (e *Engine) watch() {
	for round := 1; clock.Sleep(e.ctx, superviseEvery) == nil; round++ {
		e.update((*tx).supervise)
		// A change of the house may wait for a driver to close, and time limits must not wait with it.
		if round%driverRetryRounds == 0 && e.configuring.TryLock() {
			e.startDrivers()
			e.configuring.Unlock()
		}
	}
}

// supervise does everything that depends on time passing, and not on news.
func (t *tx) supervise() {
	t.creditDowntime()
	if t.time.Stepped() {
		t.saveClock()
		t.notify(Notice{House: true}) // whatever waits for a time of day must look again
	}
	t.watchStorage()
	t.watchRival()
	t.expireHolds()
	t.expireApprovals()
	t.checkTrips()
	t.repeatAlarms()
	t.syncEvents()
	now := t.now()
	for _, u := range t.order {
		t.keepTimeOf(u)
		t.superviseRun(u)
		t.shutForShutdown(u)
		t.pursue(u)
		t.pursueBoost(u)
		t.syncTimer(u)
		t.watchSilence(u)
		if u.eventIsDue(now) {
			t.publishEvent(u)
		}
		if t.pollIsDue(u, now) {
			t.pollInTurn(u)
		}
	}
	// Silent devices keep their places for seconds, so more are given out each round.
	t.startQueuedPolls(pollsAtOnce)
}

// creditDowntime ages everything from before a reboot, once the clock can be believed.
func (t *tx) creditDowntime() {
	if !t.time.EndOutage() {
		return
	}
	for _, a := range t.actuators {
		a.ledger.CreditOutage(t.time.Outage())
		t.ageBoost(a)
	}
	t.holds.creditOutage(t.time.Outage())
	t.saveLatches()
}

// react applies the rules that read a unit, after news of it.
func (t *tx) react(u *unit) {
	if u.links.FeedsTrip {
		t.checkTrips()
	}
	for other := range t.each(slices.Concat(u.links.Dependants, u.links.Metered)) {
		t.superviseRun(other)
		t.syncTimer(other)
	}
	t.syncTimer(u)
	t.pursueHalt(u)
}

// mayRun reports whether what a device depends on allows it to run.
func (s *state) mayRun(u *unit) bool {
	return s.worldOf(u).Interlocks(u.Limits) == nil && (!u.ledger.ForZones() || s.hasOpenZone(u))
}

// superviseRun shuts a running device that may no longer run.
func (t *tx) superviseRun(u *unit) {
	if u.links.Interlocks.Counts() {
		u.links.Interlocks.Track(t.world())
	}
	if !u.ledger.Wanted() || !u.switches() {
		return
	}
	switch trip := t.tripOf(u); {
	case trip != "":
		t.requireShutoff(u, "the trip "+trip+" is latched")
	case t.latches.emergencyStop != nil && (u.guarded() || u.Device.Undecided) && !u.leftAlone():
		t.requireShutoff(u, "the emergency stop is latched")
	case u.ledger.Overran(t.now(), u.Limits.MaxOn.Limit(), superviseEvery): // the second line of defence, behind the deadline
		t.requireShutoff(u, "it has run as long as its limits allow")
	case u.ledger.ForZones() && !t.hasOpenZone(u):
		t.planShutoff(u, "its last zone is closing")
	default:
		if reason := cmp.Or(t.brokenInterlock(u), t.spentBudget(u)); reason != "" {
			t.requireShutoff(u, reason)
		}
	}
}

func (s *state) brokenInterlock(u *unit) string {
	losesOne := s.some(u.links.Needs, func(other *unit) bool { return other.ledger.Owed() })
	if len(u.links.Needs) == 0 || (s.awaitsFirstReadings(u) && !losesOne) {
		return ""
	}
	world := s.worldOf(u)
	if denial := world.Interlocks(safety.Limits{Requires: u.Limits.Requires}); denial != nil {
		return denial.Reason
	}
	// What merely may be so denies a start. Only what is observed stops a run for excludes.
	for _, c := range u.Limits.Excludes {
		if world.Judge(c, safety.AsObserved) != safety.No {
			return "excludes: it may not run while " + c.String()
		}
	}
	return ""
}

// awaitsFirstReadings spares a device that is found running at start until its interlocks have had time to answer.
func (s *state) awaitsFirstReadings(u *unit) bool {
	return s.some(u.links.Needs, func(other *unit) bool {
		return other.readings.SeenAt().IsZero() && time.Since(other.born) < 2*other.readTimeout()
	})
}

// watchSilence tells a person when a device that safety relies on has gone quiet.
func (t *tx) watchSilence(u *unit) {
	relied := u.links.FeedsTrip || u.Device.Risk == devices.Irreversible
	if !relied || u.membership != configured || u.Device.Traits.OneWay {
		return
	}
	r := &u.readings
	quiet := time.Since(u.born)
	if !r.SeenAt().IsZero() {
		quiet = t.now().Sub(r.SeenAt())
	}
	overslept := u.Device.Traits.Sleepy && quiet > cmp.Or(u.links.Freshness, u.maxAge())
	unreachable := (r.Silent() || !u.started) && quiet > silentAfter
	switch {
	case overslept || unreachable:
		t.announceIf(u, r.SetAvailable(false, cmp.Or(r.Problem(), "the device has not reported")))
		t.raise(devices.AlertSilent, u.Device.ID, u.Device.Name+" has gone silent: "+r.Problem()+".")
	case !r.SeenAt().IsZero() && r.Available():
		t.clearAlert(devices.AlertSilent, u.Device.ID)
	}
}

func storageReason(err error) string {
	return "the journal cannot be written (" + err.Error() + "); lifts when it can"
}

func (s *state) storageFault() string {
	if lost := s.latches.journalLost; lost != "" {
		return lost + "; lifts when a person resumes"
	}
	if err := s.diskFault(); err != nil {
		return storageReason(err)
	}
	return ""
}

func (t *tx) watchStorage() {
	if fault := t.storageFault(); fault != "" {
		t.raiseWith(devices.AlertStorage, "", "Starts are denied, while stops and lights still work: "+fault+".", t.storageFacts())
	} else {
		t.clearAlert(devices.AlertStorage, "")
		t.holds.markUnsaved(func(placedHold) bool { return false })
	}
}

// SetRival says that another gateway takes the same requests, so that neither can keep a limit.
// Starts are denied until it is called with an empty description.
func (e *Engine) SetRival(description string) {
	e.update(func(t *tx) {
		t.rival = description
		t.watchRival()
	})
}

func (t *tx) watchRival() {
	if t.rival != "" {
		t.raise(devices.AlertRival, "", "Starts are denied, since "+t.rival+". Stop one of the two, or give each its own mqtt.prefix.")
	} else {
		t.clearAlert(devices.AlertRival, "")
	}
}
