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
	// CaseDoor, CaseStopped and CaseDoubt say why only a person may.
	CaseDoor    Case = "door"
	CaseStopped Case = "stopped"
	CaseDoubt   Case = "doubt"
	// CaseWitness and CaseSupply blame the first of Devices.
	CaseWitness Case = "witness"
	CaseSupply  Case = "supply"
	// CaseInterrupted means that the gateway stopped, or the config changed, during the write.
	CaseInterrupted Case = "interrupted"
	// CaseLost is a journal that lacks something, and not one that cannot be written.
	CaseLost Case = "lost"
)
