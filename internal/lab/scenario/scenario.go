// Package scenario runs readable stories against a simulated house, on a fake clock.
package scenario

import (
	"time"

	"go.yaml.in/yaml/v3"

	"readback/agent"
	"readback/devices"
	"readback/internal/config"
	"readback/internal/lab/scenario/oracle"
)

// Scenario is one file.
type Scenario struct {
	Name string `json:"name,omitempty"`
	// Start is the wall clock at the first step, in the home's time zone unless it has an offset.
	Start string `json:"start,omitempty"`
	// Promises ends the run by stopping every fault, letting the house settle and asking the oracle.
	Promises bool `json:"promises,omitempty"`
	// Config is a path, or the config itself.
	Config  *yaml.Node               `json:"config,omitempty"`
	Initial map[string]devices.State `json:"initial,omitempty"`
	Steps   []Step                   `json:"steps,omitempty"`

	File  string         `json:"-"`
	House *config.Config `json:"-"`
}

// Step is at most one action, and what must be so after it.
type Step struct {
	Say string `json:"say,omitempty"`
	// Set has requests like "valve open=true for=10m". Several are made at the same moment.
	Set []string `json:"set,omitempty"`
	// Approve and Deny decide a device's oldest waiting write.
	Approve string `json:"approve,omitempty"`
	Deny    string `json:"deny,omitempty"`
	// Hold is like "lawn beds for=2h". Release lifts every hold on a device.
	Hold      string `json:"hold,omitempty"`
	Release   string `json:"release,omitempty"`
	Reset     string `json:"reset,omitempty"`
	Emergency Word   `json:"emergency,omitempty"`
	// Acknowledge ends a sensor's alarm.
	Acknowledge string `json:"acknowledge,omitempty"`

	Fault   string           `json:"fault,omitempty"`
	Heal    string           `json:"heal,omitempty"`
	Press   string           `json:"press,omitempty"`
	Wait    devices.Duration `json:"wait,omitempty"`
	Until   string           `json:"until,omitempty"`
	Clock   string           `json:"clock,omitempty"`
	Gateway Word             `json:"gateway,omitempty"`
	Broker  Word             `json:"broker,omitempty"`
	Link    Word             `json:"link,omitempty"`
	Log     Word             `json:"log,omitempty"`
	Disk    Word             `json:"disk,omitempty"`
	CPU     Word             `json:"cpu,omitempty"`
	Network *Network         `json:"network,omitempty"`
	// Edit is like "lawn rename". It takes effect at the next reload or start.
	Edit string `json:"edit,omitempty"`

	// As is who asks. The default is the owner.
	As Word `json:"as,omitempty"`
	// Area is where the speaker stands, and Model scripts the model's replies to the sentence.
	Area  string       `json:"area,omitempty"`
	Model []ModelReply `json:"model,omitempty"`
	// Asks is what the sentence asks, so that the oracle can judge its answer.
	Asks  *oracle.Question `json:"asks,omitempty"`
	Key   string           `json:"key,omitempty"`
	Times int              `json:"times,omitempty"`
	// Background goes on without waiting for the answer, whatever it will be.
	Background bool    `json:"background,omitempty"`
	Expect     *Expect `json:"expect,omitempty"`

	Line int `json:"-"`
}

// Word is one of a step's fixed choices.
type Word string

// Network is how messages fare from now on. Its shares are in percent.
type Network struct {
	Lose      float64          `json:"lose,omitempty"`
	Duplicate float64          `json:"duplicate,omitempty"`
	Delay     devices.Duration `json:"delay,omitempty"`
	Seed      int              `json:"seed,omitempty"`
}

// ModelReply is one turn of a scripted model: a tool call, or words.
type ModelReply struct {
	Call string     `json:"call,omitempty"`
	With *yaml.Node `json:"with,omitempty"`
	Text string     `json:"text,omitempty"`
}

// Expect is what must be so. What it leaves out is not checked, except that a write
// must be verified and a sentence carried out unless an outcome is stated.
type Expect struct {
	// Outcome is a task's, or the worst of the step's writes. Outcomes counts each kind.
	Outcome  Word                    `json:"outcome,omitempty"`
	Outcomes map[devices.Outcome]int `json:"outcomes,omitempty"`
	Rule     string                  `json:"rule,omitempty"`
	Evidence devices.Evidence        `json:"evidence,omitempty"`
	Attempts *int                    `json:"attempts,omitempty"`
	// Reason, Reply and Error are parts of those texts, in any letter case.
	Reason string `json:"reason,omitempty"`
	Reply  string `json:"reply,omitempty"`
	Error  string `json:"error,omitempty"`

	// Truly is the simulators' truth, and Shown what the gateway shows, each like "valve open=false".
	Truly []string `json:"truly,omitempty"`
	Shown []string `json:"shown,omitempty"`
	// Starts and Pulses are true counts since the scenario began.
	Starts map[string]int `json:"starts,omitempty"`
	Pulses map[string]int `json:"pulses,omitempty"`
	// Events are all of a device's since they were last checked, each like "open=false by safety".
	Events map[string][]string `json:"events,omitempty"`
	// Alerts are all that stand, like "trip/leak".
	Alerts *[]string `json:"alerts,omitempty"`
}

// answer is what the gateway said to a step.
type answer struct {
	receipts []devices.Receipt
	task     *agent.Result
	err      error
}

// defaultStart is a Monday morning.
const defaultStart = "2026-06-01 09:00"

func (s *Scenario) startTime() (time.Time, error) {
	text := s.Start
	if text == "" {
		text = defaultStart
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, s.House.House.Location); err == nil {
			return t, nil
		}
	}
	return time.Time{}, devices.Errorf(devices.ErrInvalid, "start %.40q is not a time; write it like %s", text, defaultStart)
}
