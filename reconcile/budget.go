package reconcile

import (
	"time"

	"readback/devices"
	"readback/reconcile/internal/steady"
	"readback/safety"
)

func (s *state) meterOf(u *unit) *unit { return s.units[u.links.Meter] }

func (s *state) accounts(u *unit) []safety.Account {
	var accounts []safety.Account
	for _, budget := range u.links.Budgets {
		account := safety.Account{Budget: budget.Limit, Meter: u.links.Meter}
		for _, member := range s.distinct(budget.Devices) {
			l := &member.ledger
			account.Uses = append(account.Uses, l.Uses()...)
			if member.actuator != u.actuator && l.Wanted() && l.Timed() {
				account.Promised += max(l.Until().Sub(s.now()), 0)
			}
		}
		accounts = append(accounts, account)
	}
	return accounts
}

// keepTimeEvery is how often the time is synced while a budget is being used. A power cut
// hides when it came, so a run that one has cut is charged this much more.
const keepTimeEvery = 10 * time.Second

func (t *tx) keepTimeOf(u *unit) {
	if len(u.links.Budgets) > 0 && u.ledger.Wanted() && t.now().Sub(t.syncedAt) >= keepTimeEvery {
		t.saveClock()
	}
}

// readMeterAtStart notes where a new run's litres begin, unless the last run's are still being counted.
func (t *tx) readMeterAtStart(a *actuator) {
	for _, u := range a.units {
		meter := t.meterOf(u)
		if meter == nil || a.ledger.JustDrew(t.now()) {
			continue
		}
		a.ledger.CountFrom(nil)
		if total := meter.readings.State()[devices.Total]; !total.IsZero() {
			a.ledger.CountFrom(new(total.Number()))
		}
	}
}

// countLitres puts a meter's advance down to the devices that it meters, in equal shares.
func (t *tx) countLitres(meter *unit) {
	reading := meter.readings.State()
	if len(meter.links.Metered) == 0 || reading[devices.Total].IsZero() {
		return
	}
	var drawing, justStopped []*unit
	for _, u := range t.distinct(meter.links.Metered) {
		if u.ledger.Draws() {
			drawing = append(drawing, u)
		} else if u.ledger.JustDrew(t.now()) {
			justStopped = append(justStopped, u)
		}
	}
	if len(drawing) == 0 {
		drawing, justStopped = justStopped, nil
	}
	total := reading[devices.Total].Number()
	for _, u := range justStopped {
		u.ledger.CountFrom(&total)
	}
	for _, u := range drawing {
		u.ledger.CountLitres(t.now(), total, reading[devices.Measured].Number(), 1/float64(len(drawing)))
	}
}

// estimateLitres charges a run for the time in which a meter that the gateway itself counts was not counted.
func (t *tx) estimateLitres(u *unit) {
	if meter := t.meterOf(u); meter == nil || !meter.Device.Traits.CountsAnew {
		return
	}
	end, pump := t.now(), t.supplyOf(u)
	if u.ledger.Timer().Armed || (pump != nil && pump.usesTimer()) {
		end = steady.Earlier(end, u.ledger.Until())
	}
	u.ledger.EstimateLitres(t.now(), end)
}

// spentBudget says why a running device must stop, if a budget does.
func (s *state) spentBudget(u *unit) string {
	now, meter := s.now(), s.meterOf(u)
	for _, a := range s.accounts(u) {
		if a.Left(now.Time()) <= 0 {
			return "budget: the limit of " + a.Budget.String() + " is used up"
		}
		if a.Budget.Unit == safety.UnitLitres && !s.awaitsFirstReadings(u) && meter.readings.Age(devices.Total, now) > meter.maxAge() {
			return "budget: its meter " + a.Meter + " has gone silent"
		}
	}
	return ""
}
