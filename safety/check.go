package safety

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"readback/devices"
)

// Write is a validated request, ready for a verdict.
type Write struct {
	Device  devices.Device
	Limits  Limits
	Caller  devices.Caller
	Request devices.Request
	Target  devices.State
	Move    Move
}

// activates reports whether limits apply: to every start, and to a harmless device's
// writes other than switching off or locking.
func (w Write) activates() bool {
	if w.Move != Ordinary {
		return w.Move != Stop
	}
	running, switches := w.Device.Running(w.Target)
	return running || (!switches && !w.Target[devices.Locked].Bool())
}

// Situation is everything beyond the write that a verdict rests on.
// Its times, apart from Local, are on the gateway's steady timeline.
type Situation struct {
	World
	// Local is the wall clock in the home's time zone.
	Local        time.Time
	ClockTrusted bool

	Starts []time.Time
	// RunningSince is zero unless the device runs, and LastStop is when it last ceased to.
	RunningSince time.Time
	LastStop     time.Time
	Accounts     []Account
	// ExcludedBy names a running device whose excludes this write would break.
	ExcludedBy string

	EmergencyStop bool
	Trip          string
	Hold          *Hold
	LockedOut     bool
	ShutOffOwed   bool
	// StorageFault says why the journal cannot be relied on.
	StorageFault string
	// Rival says that another gateway takes the same requests, so that neither can keep a limit.
	Rival string
	// Interrupted is true if the device was stopped, or the gateway restarted, since the caller's work began.
	Interrupted bool
	// InDoubt is true if the device's last pulse or dose was not verified.
	InDoubt bool
}

// Hold is a person's pause of a device's starts.
type Hold struct {
	ID     string
	Reason string
	// Left is zero for a hold that lasts until it is released.
	Left time.Duration
}

// Denial names the rule that forbids a write.
type Denial struct {
	Rule string
	// Reason gives the rule, the figures and when it lifts.
	Reason string
	// RetryAfter is zero unless time alone lifts it.
	RetryAfter time.Duration
	// Facts is nil if the rule says it all.
	Facts *devices.Facts
}

// Deny makes a denial whose reason begins with its rule.
func Deny(rule, format string, args ...any) *Denial {
	return &Denial{Rule: rule, Reason: rule + ": " + fmt.Sprintf(format, args...)}
}

// With gives the denial its facts.
func (d *Denial) With(facts devices.Facts) *Denial {
	d.Facts = &facts
	return d
}

// liftsIn must follow With.
func (d *Denial) liftsIn(wait time.Duration, s Situation) *Denial {
	d.RetryAfter = (wait + time.Second - 1).Truncate(time.Second)
	d.Reason += "; lifts in " + span(d.RetryAfter)
	if s.ClockTrusted {
		d.Reason += ", at " + s.Local.Add(d.RetryAfter).Format(time.RFC3339)
		d.Facts.Lifts = s.Local.Add(wait).Round(time.Second)
	}
	return d
}

func span(d time.Duration) string {
	if d > time.Second {
		d = d.Round(time.Second)
	}
	return devices.Duration(d).String()
}

// Grant is what an allowed write may use.
type Grant struct {
	// Counts is true if the write counts against the rate.
	Counts bool
	// RunFor is how long from now the device may run. Zero is without limit.
	RunFor time.Duration
}

// Check applies the latches and the device's limits. A stop always passes.
func Check(w Write, s Situation) (Grant, *Denial) {
	if !w.activates() {
		return Grant{}, nil
	}
	for _, check := range []func(Write, Situation) *Denial{latches, envelope, hours, rate, rest, interlocks} {
		if denial := check(w, s); denial != nil {
			return Grant{}, denial
		}
	}
	runFor, denial := runTime(w, s)
	if denial == nil {
		runFor, denial = budgets(w, s, runFor)
	}
	return Grant{Counts: w.Move != Restore, RunFor: runFor}, denial
}

func latches(w Write, s Situation) *Denial {
	person := w.Caller.IsPerson()
	if person && LetsPeopleThrough(w.Device, w.Target) {
		return nil
	}
	running, switches := w.Device.Running(w.Target)
	guarded := w.Move == Start && !w.Device.Essential
	switch {
	case s.Trip != "" && (running || !switches):
		return Deny(RuleTrip, "%s has tripped; lifts when a person resets it", s.Trip)
	case s.EmergencyStop && (guarded || (w.Device.Undecided && running) || (w.Device.Kind == devices.Cover && !person)):
		return Deny(RuleEStop, "the emergency stop is latched; lifts when a person resumes")
	case s.LockedOut && guarded:
		return Deny(RuleLockout, "%d starts in a row were not verified; lifts when a person resets %s",
			w.Limits.Lockout(), w.Device.ID)
	case s.StorageFault != "" && (guarded || (w.Move == Start && !person)):
		return Deny(RuleStorage, "%s", s.StorageFault)
	case s.Rival != "" && (guarded || (w.Move == Start && !person)):
		return Deny(RuleRival, "%s; lifts when only one is left", s.Rival)
	case s.Hold != nil && (running || !switches):
		denial := Deny(RuleHold, "on hold %s (%s)", s.Hold.ID, cmp.Or(s.Hold.Reason, "no reason given")).
			With(devices.Facts{Note: s.Hold.Reason})
		if s.Hold.Left > 0 {
			return denial.liftsIn(s.Hold.Left, s)
		}
		denial.Reason += "; lifts when a person releases it"
		return denial
	}
	return nil
}

// Lockout is LockoutAfter with its default.
func (l Limits) Lockout() int { return cmp.Or(l.LockoutAfter, 3) }

func envelope(w Write, s Situation) *Denial {
	asked := w.Target
	if w.Request.Action == devices.Dispense {
		asked = devices.State{Portions: devices.Number(float64(w.Request.Portions))}
	}
	for _, name := range asked.Properties() {
		want := asked[name].Number()
		if r, ok := w.Limits.Range[name]; ok && (want < r[0] || want > r[1]) {
			return Deny(RuleRange, "%s %g is outside %g to %g; ask for a value within it", name, want, r[0], r[1]).
				With(devices.Facts{Property: name, Least: r[0], Limit: r[1]})
		}
		if denial := rounded(w, name, want); denial != nil {
			return denial
		}
		if denial := step(w, s, name, want); denial != nil {
			return denial
		}
	}
	return unstatedLevel(w, s)
}

// rounded holds the range against the level that a device with a few steps would really take.
func rounded(w Write, name devices.Property, want float64) *Denial {
	const slack = 0.5 // a range is written in whole numbers
	r, ranged := w.Limits.Range[name]
	spec, _ := w.Device.Spec(name)
	if !ranged || spec.Step <= 1 || name != w.Device.Kind.Level() {
		return nil
	}
	held := spec.Steps(want) * spec.Step
	if held >= r[0]-slack && held <= r[1]+slack {
		return nil
	}
	return Deny(RuleRange, "%s %g would be its step of %.0f, which is outside %g to %g; ask for a step within it", name, want, held, r[0], r[1]).
		With(devices.Facts{Property: name, Least: r[0], Limit: r[1]})
}

func step(w Write, s Situation, name devices.Property, want float64) *Denial {
	limit, ok := w.Limits.MaxStep[name]
	if !ok {
		return nil
	}
	r := s.Read(w.Device.ID)
	if r.State[name].IsZero() || r.oldest(name) > r.MaxAge {
		return Deny(RuleMaxStep, "the present %s is not known; lifts with a fresh reading", name).
			With(devices.Facts{Case: devices.CaseNoReading})
	}
	from := r.State[name].Number()
	if running, known := w.Device.Running(r.State); known && !running && name == w.Device.Kind.Level() {
		from = 0
	}
	// A write that is under way may land between the reading and this one.
	for _, coming := range r.Maybe {
		if to := coming[name]; !to.IsZero() && math.Abs(want-to.Number()) > math.Abs(want-from) {
			from = to.Number()
		}
	}
	if math.Abs(want-from) > limit {
		return Deny(RuleMaxStep, "%s from %g to %g is more than %g at once; go in smaller steps", name, from, want, limit).
			With(devices.Facts{Property: name, Limit: limit})
	}
	return nil
}

// unstatedLevel keeps a bare "on" or "open" from starting at a level that the envelope forbids.
func unstatedLevel(w Write, s Situation) *Denial {
	level := w.Device.Kind.Level()
	bounds, ranged := w.Limits.Range[level]
	_, stepped := w.Limits.MaxStep[level]
	if running, _ := w.Device.Running(w.Target); !running || (!ranged && !stepped) || !w.Target[level].IsZero() {
		return nil
	}
	resumes := s.Read(w.Device.ID).State[level].Number()
	if w.Device.Kind == devices.Valve || resumes == 0 {
		resumes = 100
	}
	if ranged && (resumes < bounds[0] || resumes > bounds[1]) {
		return Deny(RuleRange, "it would start at %s %g, outside %g to %g; state a %s within it",
			level, resumes, bounds[0], bounds[1], level).
			With(devices.Facts{Property: level, Least: bounds[0], Limit: bounds[1]})
	}
	return step(w, s, level, resumes)
}

func hours(w Write, s Situation) *Denial {
	h := w.Limits.Hours
	switch {
	case h == Hours{} || w.Move == Restore:
		return nil
	case !s.ClockTrusted:
		return Deny(RuleHours, "starts are allowed %s, and the clock is not set since the reboot; lifts when it is", h).
			With(devices.Facts{Case: devices.CaseNoClock})
	}
	if wait := h.wait(s.Local); wait > 0 {
		return Deny(RuleHours, "starts are allowed %s, and it is %s", h, s.Local.Format("15:04")).
			With(devices.Facts{Hours: h.String()}).liftsIn(wait, s)
	}
	return nil
}

func rate(w Write, s Situation) *Denial {
	r := w.Limits.Rate
	if r.Count == 0 || w.Move == Restore || len(s.Starts) < r.Count {
		return nil
	}
	if wait := s.Starts[len(s.Starts)-r.Count].Add(r.Window).Sub(s.Now); wait > 0 {
		return Deny(RuleRate, "the limit is %s, and %d starts are used", r, r.Count).
			With(devices.Facts{Limit: float64(r.Count), Span: devices.Duration(r.Window)}).liftsIn(wait, s)
	}
	return nil
}

func rest(w Write, s Situation) *Denial {
	if running, _ := w.Device.Running(w.Target); running && s.ShutOffOwed && w.Move == Start {
		return Deny(RuleShutoff, "a shut-off is still owed; lifts when it is verified, or a person writes it off")
	}
	if !s.RunningSince.IsZero() || s.LastStop.IsZero() {
		return nil
	}
	if wait := s.LastStop.Add(w.Limits.MinOff.Std()).Sub(s.Now); wait > 0 {
		return Deny(RuleMinOff, "it must rest %s, and stopped %s ago",
			w.Limits.MinOff, span(s.Now.Sub(s.LastStop))).
			With(devices.Facts{Span: w.Limits.MinOff}).liftsIn(wait, s)
	}
	return nil
}

func interlocks(w Write, s Situation) *Denial {
	if running, switches := w.Device.Running(w.Target); switches && !running {
		return nil
	}
	if s.ExcludedBy != "" {
		return Deny(RuleExcludes, "it may not run together with %s; lifts when that stops", s.ExcludedBy).
			With(devices.Facts{Devices: []string{s.ExcludedBy}})
	}
	return s.Interlocks(w.Limits)
}

func runTime(w Write, s Situation) (time.Duration, *Denial) {
	limit, asked := w.Limits.MaxOn.Limit(), w.Request.For.Std()
	if running, _ := w.Device.Running(w.Target); !running || limit == 0 {
		return asked, nil
	}
	if asked > limit {
		return 0, Deny(RuleMaxOn, "%s is longer than the limit of %s; ask for less", span(asked), span(limit)).
			With(devices.Facts{Span: devices.Duration(limit)})
	}
	left := limit
	if !s.RunningSince.IsZero() {
		left -= s.Now.Sub(s.RunningSince)
	}
	if left <= 0 {
		return 0, Deny(RuleMaxOn, "it has run for its limit of %s; lifts once it has stopped", span(limit)).
			With(devices.Facts{Case: devices.CaseSpent, Span: devices.Duration(limit)})
	}
	return min(cmp.Or(asked, left), left), nil
}

// budgets denies what a budget cannot pay for, and shortens a run of unstated length to what it can.
func budgets(w Write, s Situation, runFor time.Duration) (time.Duration, *Denial) {
	running, _ := w.Device.Running(w.Target)
	if w.Move == Restore || (!running && w.Request.Action != devices.Dispense) {
		return runFor, nil
	}
	for _, a := range s.Accounts {
		left, need := a.Left(s.Now), float64(w.Request.Portions)
		switch a.Budget.Unit {
		case UnitMinutes:
			left = max(left-a.Promised.Minutes(), 0)
			need = time.Second.Minutes()
			if w.Request.For != 0 {
				need = runFor.Minutes()
			}
			if affordable := time.Duration(left * float64(time.Minute)); runFor == 0 || affordable < runFor {
				runFor = affordable
			}
		case UnitLitres:
			if r := s.Read(a.Meter); r.State[devices.Total].IsZero() || r.oldest(devices.Total) > r.MaxAge {
				return 0, Deny(RuleBudget, "the meter %s has no fresh reading; lifts when it answers", a.Meter).
					With(devices.Facts{Case: devices.CaseNoReading, Devices: []string{a.Meter}})
			}
			need = min(1, a.Budget.Amount/100)
		}
		if need > left+1e-9 {
			return 0, overBudget(a, s, left, need)
		}
	}
	return runFor, nil
}

func overBudget(a Account, s Situation, left, need float64) *Denial {
	b := a.Budget
	denial := Deny(RuleBudget, "the limit is %s, %s is left and this needs %s", b, b.format(left), b.format(need)).
		With(devices.Facts{Unit: string(b.Unit), Limit: b.Amount, Left: left, Span: devices.Duration(b.Window)})
	if a.Promised > 0 && a.Left(s.Now) >= need {
		denial.Reason += "; lifts when the other devices on this budget stop"
	} else if wait := a.wait(s.Now, need); wait > 0 {
		return denial.liftsIn(wait, s)
	} else {
		denial.Reason += "; ask for less"
	}
	return denial
}
