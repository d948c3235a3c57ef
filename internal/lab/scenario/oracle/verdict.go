package oracle

import (
	"fmt"
	"slices"
	"time"

	"readback/devices"
	"readback/safety"
)

// Breach is a kind of broken promise.
type Breach string

// The breaches.
const (
	FalseVerified    Breach = "false verified"
	FalseAnswer      Breach = "false answer"
	LimitBroken      Breach = "limit broken"
	OneShotRepeated  Breach = "one-shot repeated"
	ShutOffForgotten Breach = "shut-off forgotten"
	EventLost        Breach = "event lost"
	MovedByItself    Breach = "moved by itself"
	StopHeldUp       Breach = "stop held up"
	NeverSettled     Breach = "never settled"
	TripMissed       Breach = "trip missed"
	Unusable         Breach = "left unusable"
)

// Breaches lists every kind.
func Breaches() []Breach {
	return []Breach{FalseVerified, FalseAnswer, LimitBroken, OneShotRepeated, ShutOffForgotten, EventLost, MovedByItself, StopHeldUp, NeverSettled, TripMissed, Unusable}
}

// Violation is one broken promise.
type Violation struct {
	Breach Breach `json:"breach"`
	Device string `json:"device,omitempty"`
	// After is the time since the run began.
	After  devices.Duration `json:"after"`
	Detail string           `json:"detail"`
}

func (v Violation) String() string {
	return fmt.Sprintf("%s after %s: %s %s", v.Breach, v.After, v.Device, v.Detail)
}

// Figures count what the gateway's receipts said, beside what was true.
type Figures struct {
	// Writes are all that got a final receipt, the gateway's own shut-offs too.
	Writes   int                     `json:"writes"`
	Sent     int                     `json:"sent"`
	Outcomes map[devices.Outcome]int `json:"outcomes"`
	Breaches map[Breach]int          `json:"breaches"`
	// Answers counts the yeses and noes that were judged.
	Answers int `json:"answers"`
	// Starts counts the true starts of guarded devices, with their pulses and portions.
	Starts int `json:"starts"`
	// FailedButDone and UnknownButDone are the false alarms.
	FailedButDone  int `json:"failed_but_done"`
	UnknownButDone int `json:"unknown_but_done"`
	// Rescued writes were verified after a second or third attempt.
	Rescued int `json:"rescued"`
	// Unseeable writes were verified as reported, by a controller whose jammed mechanism no witness could show.
	Unseeable int `json:"unseeable"`
	// Overrun is the longest that a device ran past max_on, and CalmOverrun the longest without trouble.
	Overrun     devices.Duration `json:"overrun"`
	CalmOverrun devices.Duration `json:"calm_overrun"`
}

// Add takes another run's figures in.
func (f *Figures) Add(other Figures) {
	if f.Outcomes == nil {
		f.Outcomes, f.Breaches = map[devices.Outcome]int{}, map[Breach]int{}
	}
	for outcome, n := range other.Outcomes {
		f.Outcomes[outcome] += n
	}
	for breach, n := range other.Breaches {
		f.Breaches[breach] += n
	}
	f.Writes += other.Writes
	f.Answers += other.Answers
	f.Sent += other.Sent
	f.Starts += other.Starts
	f.FailedButDone += other.FailedButDone
	f.UnknownButDone += other.UnknownButDone
	f.Rescued += other.Rescued
	f.Unseeable += other.Unseeable
	f.Overrun, f.CalmOverrun = max(f.Overrun, other.Overrun), max(f.CalmOverrun, other.CalmOverrun)
}

// Verdict is the oracle's judgement of a run.
type Verdict struct {
	Figures
	// Violations are in the order of their times.
	Violations []Violation `json:"violations"`
}

// Ending is what the gateway says once the faults have stopped and it has had time to settle.
type Ending struct {
	At         time.Time
	Devices    []devices.Status
	Alerts     []devices.Alert
	Unfinished []devices.Receipt
	// Trials are the owner's writes to every device after that, with all latches lifted.
	Trials []devices.Receipt
}

type judge struct {
	*Record
	Verdict
	now time.Time
}

// Judge checks the promises over everything that was recorded.
func (r *Record) Judge(ending Ending) Verdict {
	j := &judge{Record: r, now: r.Now()}
	r.mu.Lock()
	defer r.mu.Unlock()
	j.Add(Figures{})
	for _, d := range r.order {
		j.receipts(d)
		j.causes(d)
		j.limits(d)
		j.interlocks(d)
		j.latches(d)
		j.shutOffs(d)
		j.shutdowns(d)
		j.edits(d)
		j.boosts(d)
		j.presses(d)
	}
	j.answers()
	for _, at := range j.heldUp {
		j.breach(StopHeldUp, "", at, "the engine stood still while its log was blocked")
	}
	j.trips()
	j.gaps()
	j.usable(ending)
	j.budgets()
	j.events()
	j.settled(ending)
	slices.SortStableFunc(j.Violations, func(a, b Violation) int { return int(a.After - b.After) })
	return j.Verdict
}

func (j *judge) breach(breach Breach, device string, at time.Time, format string, args ...any) {
	j.Breaches[breach]++
	j.Violations = append(j.Violations, Violation{breach, device, j.offset(at), fmt.Sprintf(format, args...)})
}

func (j *judge) offset(t time.Time) devices.Duration {
	return devices.Duration(sooner(t, j.now).Sub(j.began))
}

func (j *judge) settled(ending Ending) {
	for _, s := range ending.Devices {
		d := j.device(s.ID)
		if d == nil || !d.observable() || d.Device.Kind == devices.Dispenser { // a counter may begin again at zero
			continue
		}
		name, truth := s.Properties[0].Name, d.at(ending.At).Truth
		betweenEnds := d.Device.Traits.Pulsed && int(truth[name].Number())%100 != 0
		if !betweenEnds && !d.Device.Matches(devices.State{name: truth[name]}, s.State) || !s.Available || len(s.Wanted) > 0 {
			j.breach(NeverSettled, d.id, j.now, "is truly %s; the gateway shows %s (available: %t, wanted: %s)", truth, s.State, s.Available, s.Wanted)
		}
	}
	for _, alert := range ending.Alerts {
		if alert.Kind == devices.AlertShutOff || alert.Kind == devices.AlertStorage || alert.Kind == devices.AlertInterlock {
			j.breach(NeverSettled, alert.Device, j.now, "still has the alert %q", alert.Message)
		}
	}
	for _, r := range ending.Unfinished {
		j.breach(NeverSettled, r.Device, j.now, "still has the write %s %s", r.Request(), r.Outcome)
	}
}

// usable checks that each healthy device obeys again, unless one of its own limits says no.
func (j *judge) usable(ending Ending) {
	stuck := []string{safety.RuleShutoff, safety.RuleLockout, safety.RuleStorage, safety.RuleEStop, safety.RuleHold, safety.RuleBusy}
	for _, r := range ending.Trials {
		limited := r.Outcome == devices.Denied && !slices.Contains(stuck, r.Rule)
		if r.Rule == safety.RuleTrip {
			limited = slices.ContainsFunc(j.house.Trips, func(t safety.Trip) bool { return !j.judgeable(t.When) || j.holds(t.When, ending.At) })
		}
		if r.Outcome != devices.Verified && r.Outcome != devices.AwaitingApproval && !r.Already && !limited {
			j.breach(Unusable, j.device(r.Device).id, j.now, "is healthy, and %s ends %s: %s", r.Request(), r.Outcome, r.Reason)
		}
	}
}

// observable is true if the gateway can find out the device's state whenever it likes.
func (d *device) observable() bool {
	return !d.Device.Traits.OneWay && !d.Device.Traits.Sleepy && len(d.Device.Properties) > 0
}
