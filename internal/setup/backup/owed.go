package backup

import (
	"encoding/json"
	"errors"
	"strings"

	"readback/internal/config"
	"readback/internal/store/journal"
	"readback/reconcile"
)

// guardPrefix is where the engine saves what it knows of each output. Users have that on disk, so its form is fixed.
const guardPrefix = "engine/guard/"

// debt is the part of a guard that gets an output shut. It has no times, which mean nothing in another journal.
type debt struct {
	Actuator string          `json:"actuator,omitempty"`
	ID       string          `json:"id,omitempty"`
	Device   json.RawMessage `json:"device"`
	Wiring   string          `json:"wiring"`
	After    []string        `json:"after,omitempty"`
	Run      struct {
		Until  json.RawMessage `json:"until,omitempty"`
		Owed   bool            `json:"owed"`
		Reason string          `json:"reason"`
	} `json:"run"`
}

// owedShutoffs returns the shut-offs that a stopped gateway's journal owes, for the one that replaces it.
// The engine joins each with what that journal knows of the same output.
func owedShutoffs(cfg *config.Config) (saves []reconcile.Save, err error) {
	err = withJournal(cfg, func(j *journal.Journal) error {
		guards, err := j.Saved(guardPrefix)
		for key, guard := range guards {
			if value, owed := debtOf(guard); owed {
				const suffix = "/restored"
				saves = append(saves, reconcile.Save{Key: strings.TrimSuffix(key, suffix) + suffix, Value: value})
			}
		}
		return err
	})
	if errors.Is(err, errNoJournal) {
		return nil, nil // the restored one has every device with a max_on shut all the same
	}
	return saves, err
}

func debtOf(guard []byte) (value []byte, owed bool) {
	var d debt
	var device struct {
		Essential bool `json:"essential"`
	}
	if json.Unmarshal(guard, &d) != nil || json.Unmarshal(d.Device, &device) != nil {
		return nil, false // only a guard with a run has a device
	}
	if timed := d.Run.Until != nil && !device.Essential; !d.Run.Owed && !timed {
		return nil, false
	}
	d.Run.Until, d.Run.Owed, d.Run.Reason = nil, true, "it was to be shut when a backup was restored"
	value, err := json.Marshal(d)
	return value, err == nil
}
