package devices

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Errors that every entry point maps to its own form.
var (
	// ErrInvalid marks a request that is wrong in itself.
	ErrInvalid = errors.New("invalid request")
	// ErrNotFound marks something that does not exist, or that the caller may not see.
	ErrNotFound = errors.New("not found")
	// ErrForbidden marks an operation, other than a write, that this caller may not perform.
	ErrForbidden = errors.New("forbidden")
	// ErrBusy marks a refusal because the gateway is at a stated limit or shutting down.
	ErrBusy = errors.New("busy")
)

type classifiedError struct {
	class   error
	message string
}

func (e classifiedError) Error() string { return e.message }
func (e classifiedError) Unwrap() error { return e.class }

// Errorf makes an error that wraps class without repeating it in the message.
func Errorf(class error, format string, args ...any) error {
	return classifiedError{class, fmt.Sprintf(format, args...)}
}

// MaxPortions bounds one dose, whatever the config says.
const MaxPortions = 100

// Request asks for one write.
type Request struct {
	Device   string `json:"device,omitempty"`
	Set      State  `json:"set,omitempty"`
	Action   Action `json:"action,omitempty"`
	Portions int    `json:"portions,omitempty"`
	// For switches the device off again after this time, or puts a thermostat's old target back.
	For    Duration `json:"for,omitempty"`
	DryRun bool     `json:"dry_run,omitempty"`
	// DeviceTimer sets the device's own timer shorter than For, to see that it works.
	DeviceTimer Duration `json:"device_timer,omitempty"`
	// Key makes a repeat of this request, by the same caller, return the first receipt.
	Key string `json:"key,omitempty"`
}

// Validate checks the request against the device and returns the state that would prove it,
// which is empty for an action.
func (r Request) Validate(d Device) (State, error) {
	target, err := r.validate(d)
	if err != nil {
		return nil, Errorf(ErrInvalid, "%s", err)
	}
	return target, nil
}

func (r Request) validate(d Device) (State, error) {
	switch {
	case (len(r.Set) == 0) == (r.Action == ""):
		return nil, fmt.Errorf("give either set or action; %s", d.writableHint())
	case r.Action != "" && !d.Can(r.Action):
		return nil, fmt.Errorf("%s has no action %.40q; %s", d.ID, r.Action, d.writableHint())
	case r.Action == Dispense && (r.Portions < 1 || r.Portions > MaxPortions):
		return nil, fmt.Errorf("portions must be a whole number from 1 to %d", MaxPortions)
	case r.Action != Dispense && r.Portions != 0:
		return nil, errors.New("portions goes only with the action dispense")
	case r.For != 0 && r.For.Std() < 100*time.Millisecond:
		return nil, errors.New("for must be at least 100ms")
	case r.DeviceTimer != 0 && (!d.Traits.Timer || r.DeviceTimer.Std() < time.Second || r.DeviceTimer >= r.For):
		return nil, errors.New("device_timer needs a device with a timer, and is at least 1s and shorter than for")
	}
	target := State{}
	if r.Action == "" {
		var err error
		if target, err = d.Target(r.Set); err != nil {
			return nil, err
		}
	}
	running, _ := d.Running(target)
	boosts := len(target) == 1 && !target[Target].IsZero()
	if r.For != 0 && !running && !boosts {
		return nil, errors.New("for goes only with switching on, opening a valve, or a thermostat's target alone")
	}
	if at := target[Position].Number(); d.Traits.Pulsed && d.Kind == Cover && at != 0 && at != 100 {
		return nil, fmt.Errorf("%s has one button, so its position can only be 0 or 100", d.ID)
	}
	return target, nil
}

// String reads like "open=true for 10m".
func (r Request) String() string {
	switch {
	case r.Action == Dispense:
		return fmt.Sprintf("dispense %d", r.Portions)
	case r.Action != "":
		return string(r.Action)
	case r.For != 0:
		return fmt.Sprintf("%s for %s", r.Set, r.For)
	}
	return r.Set.String()
}

// Group chooses devices by id, or else by area and kind.
type Group struct {
	Devices []string `json:"devices,omitempty"`
	Area    string   `json:"area,omitempty"`
	Kind    Kind     `json:"kind,omitempty"`
}

// Includes reports whether the group has the device. An essential, undecided or kept device must be named by id.
func (g Group) Includes(d Device) bool {
	if (g.Area != "" && !strings.EqualFold(g.Area, d.Area)) || (g.Kind != "" && g.Kind != d.Kind) {
		return false
	}
	if len(g.Devices) > 0 {
		return slices.Contains(g.Devices, d.ID)
	}
	return !d.Essential && !d.Undecided && !d.Kept
}
