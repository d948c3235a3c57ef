package devices

import "time"

// Outcome is how a write ended, or where it stands.
type Outcome string

// The outcomes of a write.
const (
	// Verified means fresh evidence matches.
	Verified Outcome = "verified"
	// Denied means nothing was sent.
	Denied Outcome = "denied"
	// Failed means fresh evidence contradicts the write.
	Failed Outcome = "failed"
	// Unknown means there is no evidence either way. It may have happened.
	Unknown Outcome = "unknown"
	// AwaitingApproval means a person must decide.
	AwaitingApproval Outcome = "awaiting_approval"
	// Pending means the write is under way.
	Pending Outcome = "pending"
	// Superseded means a newer write took over.
	Superseded Outcome = "superseded"
	// Planned means a dry run passed every check. Nothing was sent.
	Planned Outcome = "planned"
)

// Final reports whether the outcome can no longer change.
func (o Outcome) Final() bool { return o != Pending && o != AwaitingApproval }

// RuleApproval is the Rule of a write that a person refused, or left waiting too long.
const RuleApproval = "approval"

// Receipt says what became of one write.
type Receipt struct {
	ID       string   `json:"id"`
	Device   string   `json:"device"`
	Set      State    `json:"set,omitempty"`
	Action   Action   `json:"action,omitempty"`
	Portions int      `json:"portions,omitempty"`
	For      Duration `json:"for,omitempty"`
	By       string   `json:"by"`
	Task     string   `json:"task,omitempty"`
	Outcome  Outcome  `json:"outcome"`
	// Before is the last verified state before the write, which an undo restores.
	Before   State    `json:"before,omitempty"`
	Observed State    `json:"observed"`
	Evidence Evidence `json:"evidence"`
	Sent     bool     `json:"sent"`
	Attempts int      `json:"attempts"`
	Reason   string   `json:"reason"`
	// Say is Reason for people, in the caller's or the home's language. It is made from Facts and the other fields.
	Say   string `json:"say,omitempty"`
	Facts *Facts `json:"facts,omitempty"`
	// Already goes with Unknown. The device says nothing about a command that changes nothing,
	// and its last word already matched. That is no proof, and no failure.
	Already bool `json:"already,omitempty"`
	// WasIdle goes with an emergency stop's receipt, if the device was not running when it was last seen.
	WasIdle bool `json:"was_idle,omitempty"`
	// Rule names the limit behind a denial, and RetryAfter says when it lifts, if time lifts it.
	Rule       string    `json:"rule,omitempty"`
	RetryAfter Duration  `json:"retry_after,omitempty"`
	ApprovedBy string    `json:"approved_by,omitempty"`
	Expires    time.Time `json:"expires,omitzero"`
	// Until is when the gateway will switch the device off again, or end its boost.
	Until time.Time `json:"until,omitzero"`
	// Restores is the target that comes back at the end of a boost.
	Restores Value     `json:"restores,omitzero"`
	DryRun   bool      `json:"dry_run,omitempty"`
	Time     time.Time `json:"time"`
	// Millis is how long the write took.
	Millis float64 `json:"millis"`
	// Durable is false if the receipt could not be stored.
	Durable bool `json:"durable"`
}

// Settled reports whether work may go on after the write: it is verified, or the device was already so.
func (r Receipt) Settled() bool { return r.Outcome == Verified || r.Already }

// Request returns what the receipt's write asked for.
func (r Receipt) Request() Request {
	return Request{Device: r.Device, Set: r.Set, Action: r.Action, Portions: r.Portions, For: r.For}
}

// Worst is the outcome of a group of writes: verified only if each one is.
func Worst(receipts []Receipt) Outcome {
	for _, outcome := range []Outcome{Failed, Unknown, Denied, Superseded, AwaitingApproval, Pending, Planned} {
		for _, r := range receipts {
			if r.Outcome == outcome {
				return outcome
			}
		}
	}
	return Verified
}

// Cause says what brought a change about.
type Cause string

// The causes of a change.
const (
	CauseWrite    Cause = "write"
	CauseExternal Cause = "external"
	CauseSafety   Cause = "safety"
)

// Change is one property's move between verified values.
type Change struct {
	From Value `json:"from"`
	To   Value `json:"to"`
}

// Event is one verified change of a device's state, or one press of a button.
type Event struct {
	// Seq rises by one per event. Epoch changes whenever that continuity may have been lost.
	Epoch    string              `json:"epoch"`
	Seq      int64               `json:"seq"`
	Time     time.Time           `json:"time"`
	Device   string              `json:"device"`
	Changes  map[Property]Change `json:"changes"`
	Press    string              `json:"press,omitempty"`
	Evidence Evidence            `json:"evidence"`
	Cause    Cause               `json:"cause"`
	Write    string              `json:"write,omitempty"`
	Durable  bool                `json:"durable"`
}

// IsLivePress reports whether the event is a press that is recent enough to act on.
func (e Event) IsLivePress(now time.Time) bool {
	return e.Press != "" && now.Sub(e.Time).Abs() < 5*time.Second
}

// AlertKind says what an alert is about.
type AlertKind string

// The kinds of alert.
const (
	AlertShutOff   AlertKind = "shutoff"
	AlertTrip      AlertKind = "trip"
	AlertLockout   AlertKind = "lockout"
	AlertApproval  AlertKind = "approval"
	AlertSilent    AlertKind = "silent"
	AlertBattery   AlertKind = "battery"
	AlertStorage   AlertKind = "storage"
	AlertEStop     AlertKind = "estop"
	AlertTimer     AlertKind = "timer"
	AlertInterlock AlertKind = "interlock"
	AlertOneShot   AlertKind = "one_shot"
	AlertNotice    AlertKind = "notice"
	AlertRival     AlertKind = "rival"
	// AlertAlarm outranks every other kind, and comes again until a person acknowledges it.
	AlertAlarm AlertKind = "alarm"
)

// Alert is something a person must look at. The same ID comes again with Cleared when it is over.
type Alert struct {
	ID      string    `json:"id"`
	Kind    AlertKind `json:"kind"`
	Device  string    `json:"device,omitempty"`
	Write   string    `json:"write,omitempty"`
	Message string    `json:"message"`
	// Say is Message for people, in the caller's or the home's language. It is made from Facts and the other fields.
	Say     string    `json:"say,omitempty"`
	Facts   *Facts    `json:"facts,omitempty"`
	Cleared bool      `json:"cleared"`
	Time    time.Time `json:"time"`
	Durable bool      `json:"durable"`
}
