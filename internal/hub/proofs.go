package hub

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/store/journal"
	"readback/reconcile"
)

const (
	proofPrefix = "proof/"
	maxChecks   = 20
	maxCheckLen = 500
)

// Proof is what an owner saw when a device was moved step by step. It holds no address and no secret.
type Proof struct {
	Device string       `json:"device"`
	Kind   devices.Kind `json:"kind"`
	Driver string       `json:"driver"`
	// Time is zero, and Checks empty, for a device that was never proved.
	Time   time.Time `json:"time,omitzero"`
	Passed bool      `json:"passed"`
	Checks []Check   `json:"checks"`
	// Witness is the sensor that the config names for it, if any.
	Witness string `json:"witness,omitempty"`
}

// Check is one step of a proof.
type Check struct {
	Name   string      `json:"name"`
	Result CheckResult `json:"result"`
	Detail string      `json:"detail"`
	// Change is the config line that would put it right, if one would.
	Change string `json:"change,omitempty"`
}

// CheckResult says how a check ended.
type CheckResult string

// The results of a check.
const (
	CheckPassed CheckResult = "passed"
	CheckFailed CheckResult = "failed"
	// CheckSkipped does not apply, and CheckOpen applies but was not finished.
	CheckSkipped CheckResult = "skipped"
	CheckOpen    CheckResult = "open"
)

// proofKey follows the actuator, so a rename keeps a proof and a rewiring does not.
func proofKey(u reconcile.Unit) string {
	return cmp.Or(catalog.Identify(u.Device, u.Wiring), u.Device.ID+" "+u.Wiring)
}

func unproved(u reconcile.Unit) Proof {
	driver, _, _ := strings.Cut(u.Wiring, " ")
	proof := Proof{Device: u.Device.ID, Kind: u.Device.Kind, Driver: driver, Checks: []Check{}}
	if u.Verify.Witness != nil {
		proof.Witness = u.Verify.Witness.Device
	}
	return proof
}

// Proofs lists the last proof of every device.
func (h *Hub) Proofs() ([]Proof, error) {
	stored, err := journal.Load[Proof](h.Journal, proofPrefix)
	proofs := []Proof{}
	for _, u := range h.Config().House.Units {
		proof := unproved(u)
		if last, known := stored[proofKey(u)]; known {
			proof.Time, proof.Passed, proof.Checks = last.Time, last.Passed, last.Checks
		}
		proofs = append(proofs, proof)
	}
	return proofs, err
}

// RecordProof journals a proof. It has passed if something was checked, and nothing failed or is open.
func (h *Hub) RecordProof(ctx context.Context, id string, checks []Check) (Proof, error) {
	units := h.Config().House.Units
	i := slices.IndexFunc(units, func(u reconcile.Unit) bool { return u.Device.ID == id })
	if i < 0 {
		return Proof{}, devices.Errorf(devices.ErrNotFound, "there is no device %.60q", id)
	}
	tooLong := func(c Check) bool { return len(c.Name)+len(c.Result)+len(c.Detail)+len(c.Change) > maxCheckLen }
	if len(checks) > maxChecks || slices.ContainsFunc(checks, tooLong) {
		return Proof{}, devices.Errorf(devices.ErrInvalid, "a proof has at most %d checks of %d bytes", maxChecks, maxCheckLen)
	}
	proof := unproved(units[i])
	proof.Time, _ = h.Engine.Now()
	proof.Checks = append(proof.Checks, checks...)
	spoils := func(c Check) bool { return c.Result != CheckPassed && c.Result != CheckSkipped }
	proof.Passed = slices.ContainsFunc(checks, func(c Check) bool { return c.Result == CheckPassed }) && !slices.ContainsFunc(checks, spoils)
	if err := journal.Save(ctx, h.Journal, proofPrefix+proofKey(units[i]), &proof, true); err != nil {
		return proof, fmt.Errorf("the proof cannot be stored: %w", err)
	}
	return proof, nil
}
