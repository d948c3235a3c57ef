package devices

import "time"

// Facts are the figures behind a denial, a failure or an alert, from which its plain sentence is made.
// Each rule or kind of alert fills in those that it has. A later version may add more.
type Facts struct {
	// Case tells apart the reasons that one rule, outcome or kind of alert can have.
	Case Case `json:"case,omitempty"`
	// Devices are the others that are involved, and When is a condition that is.
	Devices []string   `json:"devices,omitempty"`
	When    *Condition `json:"when,omitempty"`
	// Supply is the pump whose own rule denies its zone.
	Supply string `json:"supply,omitempty"`
	// By is a caller's name, and Note a person's own words.
	By      string   `json:"by,omitempty"`
	Note    string   `json:"note,omitempty"`
	Request *Request `json:"request,omitempty"`
	// Covers are the later starts of a routine, which the same approval stands for.
	Covers []Request `json:"covers,omitempty"`
	// Limit and Left are in Unit. A range goes from Least to Limit.
	Property Property `json:"property,omitempty"`
	Unit     string   `json:"unit,omitempty"`
	Least    float64  `json:"least,omitempty"`
	Limit    float64  `json:"limit,omitempty"`
	Left     float64  `json:"left,omitempty"`
	// Span is a limit's length or window, and Hours its times of day.
	Span  Duration `json:"span,omitempty"`
	Hours string   `json:"hours,omitempty"`
	// Lifts is when it ends, if time ends it and the clock can be believed.
	Lifts time.Time `json:"lifts,omitzero"`
	// Halts say what an emergency stop or a trip has come to, device by device.
	Halts []Halt `json:"halts,omitempty"`
	// Readings are those of a trip's sensors, and Over is true once they let it be reset.
	Readings []Word `json:"readings,omitempty"`
	Over     bool   `json:"over,omitempty"`
	// Moves are all that approving would move, by Covers too, each with its length, unless an Obstacle would deny it.
	Moves    []Request `json:"moves,omitempty"`
	Obstacle *Obstacle `json:"obstacle,omitempty"`
}

// Halt is where a stop for safety stands with one device.
type Halt struct {
	Device string `json:"device"`
	// Confirmed is true if there is evidence that it is off or stands still, and Runs if its last word or its witness says otherwise.
	Confirmed bool `json:"confirmed"`
	Runs      bool `json:"runs,omitempty"`
	// WasIdle is true if it was not running when it was last seen before the stop.
	WasIdle bool `json:"was_idle,omitempty"`
	// WasRunning is true if it was running or moving then, or has been switched on since. Both are false if that is not known.
	WasRunning bool `json:"was_running,omitempty"`
	// NoStop is true for one that was moving and cannot be told to stop.
	NoStop bool `json:"no_stop,omitempty"`
}

// Word is what a device last said. It is Old if the device has since gone out of reach.
type Word struct {
	Device string `json:"device"`
	State  State  `json:"state,omitempty"`
	Old    bool   `json:"old,omitempty"`
}

// Obstacle is the denial that a write would get.
type Obstacle struct {
	Rule       string   `json:"rule"`
	RetryAfter Duration `json:"retry_after,omitempty"`
	Facts      *Facts   `json:"facts,omitempty"`
}

// Case is one reason among several.
type Case string

// The cases.
const (
	// CaseNoReading means that a reading which was needed is missing or old.
	CaseNoReading Case = "no_reading"
	CaseNoClock   Case = "no_clock"
	CaseReadOnly  Case = "read_only"
	// CaseSpent means that a run has had all its time.
	CaseSpent Case = "spent"
	// CaseDoor, CaseStopped and CaseDoubt say why only a person may. CaseStopped also goes with a write that a stop cancelled.
	CaseDoor    Case = "door"
	CaseStopped Case = "stopped"
	CaseDoubt   Case = "doubt"
	// CaseWitness and CaseSupply blame the first of Devices.
	CaseWitness Case = "witness"
	CaseSupply  Case = "supply"
	// CaseInterrupted means that the gateway stopped, or the config changed, during the write.
	CaseInterrupted Case = "interrupted"
	// CaseRewired means that the write was for an entry which the config has since changed or removed.
	CaseRewired Case = "rewired"
	// CaseRefused means that By said no.
	CaseRefused Case = "refused"
	// CaseUnfit means that the device cannot do what its entry allows.
	CaseUnfit Case = "unfit"
	// CaseJammed means that the device itself says so.
	CaseJammed Case = "jammed"
	// CaseLost is a journal that lacks something, and not one that cannot be written.
	CaseLost Case = "lost"
)
