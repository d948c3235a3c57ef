package reconcile

import (
	"math"
	"time"

	"readback/devices"
	"readback/safety"
)

const (
	// meterTail is how long after a run the meter's count is still put down to it.
	meterTail = 5 * time.Second
	// litresPerSave spares the disk. After a crash the meter's total, or else the flow, makes up for it.
	litresPerSave = 10
)

func (e *Engine) accounts(u *unit) []safety.Account {
	var accounts []safety.Account
	now := e.time.now()
	for _, b := range u.budgets {
		account := safety.Account{Budget: b.limit}
		if u.meter != nil {
			account.Meter = u.meter.Device.ID
		}
		for _, member := range b.members {
			account.Uses = append(account.Uses, member.Uses...)
			if run := member.Run; member != u && run != nil && !run.Owed && run.Until.After(now) {
				account.Promised += run.Until.Sub(now)
			}
		}
		accounts = append(accounts, account)
	}
	return accounts
}

// countLitres puts a meter's advance down to the devices that it meters, in equal shares.
func (e *Engine) countLitres(meter *unit) {
	reading := meter.state[devices.Total]
	if len(meter.metered) == 0 || reading.IsZero() {
		return
	}
	var drawing, justStopped []*unit
	for _, u := range meter.metered {
		if len(u.Uses) > 0 && u.Run != nil {
			drawing = append(drawing, u)
		} else if len(u.Uses) > 0 && e.time.now().Before(u.meterUntil) {
			justStopped = append(justStopped, u)
		}
	}
	total := reading.Number()
	for _, u := range justStopped {
		if len(drawing) > 0 {
			u.MeterTotal = &total
		}
	}
	if len(drawing) == 0 {
		drawing = justStopped
	}
	for _, u := range drawing {
		if u.MeterTotal != nil && total != *u.MeterTotal {
			advance := total - *u.MeterTotal
			if advance < 0 {
				advance = total // the meter began again at zero
			}
			use := &u.Uses[len(u.Uses)-1]
			before := use.Litres
			use.Litres += advance / float64(len(drawing))
			if u.Run == nil || math.Floor(before/litresPerSave) != math.Floor(use.Litres/litresPerSave) {
				e.saveGuard(u)
			}
		}
		u.MeterTotal, u.MeteredAt = &total, e.time.now()
		if flow := meter.state[devices.Measured].Number() / float64(len(drawing)); flow > u.Flow {
			u.Flow = flow
			e.saveGuard(u)
		}
	}
}

// estimateLitres charges a run for the time in which a meter that the gateway itself counts was not counted.
func (e *Engine) estimateLitres(u *unit) {
	if u.meter == nil || !u.meter.Device.Traits.CountsAnew || len(u.Uses) == 0 {
		return
	}
	use, end := &u.Uses[len(u.Uses)-1], e.time.now()
	if u.Run.Armed || (u.supply != nil && u.supply.usesTimer()) {
		end = earlier(end, u.Run.Until)
	}
	use.Litres += u.Flow * max(min(end.Sub(u.MeteredAt), end.Sub(use.From)), 0).Minutes()
	u.MeterTotal, u.MeteredAt = new(0.0), e.time.now()
	e.saveGuard(u)
}

// spentBudget says why a running device must stop, if a budget does.
func (e *Engine) spentBudget(u *unit) string {
	now := e.time.now()
	for _, a := range e.accounts(u) {
		if a.Left(now) <= 0 {
			return "budget: the limit of " + a.Budget.String() + " is used up"
		}
		if a.Budget.Unit == safety.UnitLitres && !e.awaitsFirstReadings(u) && now.Sub(u.meter.seenAt) > u.meter.maxAge() {
			return "budget: its meter " + a.Meter + " has gone silent"
		}
	}
	return ""
}
