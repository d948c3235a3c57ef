package devices

import (
	"slices"
	"strings"
)

// Role says whose will a request expresses. Any unknown role is treated as Agent.
type Role string

// The roles.
const (
	// Person is a person with a token: the only role that approves, resumes and resets.
	Person Role = "person"
	// Remote is a person's command that can approve nothing: a HomeKit tap or an MQTT request.
	Remote Role = "remote"
	// Routine is a plan that a person saved, so it is approved in advance.
	Routine Role = "routine"
	// Agent is whatever a model chose.
	Agent Role = "agent"
)

// Mode says which writes wait for a person.
type Mode string

// The modes. The zero Mode is ModeAuto.
const (
	// ModePlan sends nothing and shows what would happen.
	ModePlan Mode = "plan"
	// ModeAsk makes every write but a stop wait for a person.
	ModeAsk Mode = "ask"
	// ModeAuto makes an agent's starts wait for a person.
	ModeAuto Mode = "auto"
	// ModeUnattended lets an agent start things within the limits. Only a token grants it.
	ModeUnattended Mode = "unattended"
)

// Caller is who asks, with what rights.
type Caller struct {
	Name   string `json:"name"`
	Role   Role   `json:"role"`
	Rights Rights `json:"rights,omitzero"`
	Mode   Mode   `json:"mode,omitempty"`
	// Token identifies the token behind the caller, if any, so that its revocation can be noticed.
	Token string `json:"token,omitempty"`
	// Via names the entry point, for the journal.
	Via string `json:"via,omitempty"`
	// Automation is the routine or standing order that is asking, if one is.
	Automation string `json:"automation,omitempty"`
	Task       string `json:"task,omitempty"`
	// Language is that of the plain sentences for this caller: en or zh. Empty is the home's.
	Language string `json:"language,omitempty"`
	// Began marks when the caller's task or routine began.
	Began Mark `json:"began,omitzero"`
}

// IsPerson reports whether the request is a person's own command.
func (c Caller) IsPerson() bool { return c.Role == Person || c.Role == Remote }

// IsAgent reports whether a model chose the request.
func (c Caller) IsAgent() bool { return !c.IsPerson() && c.Role != Routine }

// InMode returns the caller in the requested mode, which can only be stricter than its own.
func (c Caller) InMode(mode Mode) (Caller, error) {
	if mode == "" {
		return c, nil
	}
	strictest := []Mode{ModePlan, ModeAsk, ModeAuto, ModeUnattended}
	wanted, granted := slices.Index(strictest, mode), slices.Index(strictest, c.Mode)
	if granted < 0 {
		granted = slices.Index(strictest, ModeAuto)
	}
	switch {
	case wanted < 0:
		return c, Errorf(ErrInvalid, "unknown mode %.40q; use plan, ask, auto or unattended", mode)
	case wanted > granted:
		return c, Errorf(ErrForbidden, "mode %s needs a token that grants it", mode)
	}
	c.Mode = mode
	return c, nil
}

// Mark is a point in the gateway's life. Work that began before a device was stopped
// from outside or by safety, or before a restart, cannot start that device again.
type Mark struct {
	Life string `json:"life"`
	Tick uint64 `json:"tick"`
}

// Rights is a capability list. The zero Rights allow everything.
type Rights struct {
	// Devices and Areas limit what the caller sees. If both are empty, it sees all.
	Devices  []string `json:"devices,omitempty"`
	Areas    []string `json:"areas,omitempty"`
	ReadOnly bool     `json:"read_only,omitempty"`
	// Risk is the highest risk the caller may start, apart from the devices in Also.
	Risk Risk     `json:"risk,omitempty"`
	Also []string `json:"also,omitempty"`
	// AskBeyond turns a start beyond Risk into a question for a person.
	AskBeyond bool `json:"ask_beyond,omitempty"`
}

// SeesAll reports whether no device is hidden from the caller.
func (r Rights) SeesAll() bool { return len(r.Devices) == 0 && len(r.Areas) == 0 }

// Sees reports whether the device exists for the caller.
func (r Rights) Sees(d Device) bool {
	return r.SeesAll() || slices.Contains(r.Devices, d.ID) ||
		slices.ContainsFunc(r.Areas, func(area string) bool { return strings.EqualFold(area, d.Area) })
}

// Covers reports whether the device's risk is within the rights.
func (r Rights) Covers(d Device) bool {
	return r.Risk != Reversible || d.Risk == Reversible || slices.Contains(r.Also, d.ID)
}

// Full reports whether the rights have no restriction.
func (r Rights) Full() bool { return r.SeesAll() && !r.ReadOnly && r.Risk != Reversible }
