package doctor

import (
	"context"
	"fmt"
	"time"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/front/api"
	"readback/internal/hub"
)

// decisions names what waits for the owner: undecided devices, and irreversible ones without a proof.
func (e *exam) decisions(ctx context.Context) (findings []Finding) {
	proofs := map[string]hub.Proof{}
	if e.running != nil {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		listed, _ := client.Get[[]hub.Proof](ctx, e.Gateway, "/v1/proofs") // a token that sees only some learns nothing
		for _, proof := range listed {
			proofs[proof.Device] = proof
		}
	}
	for _, u := range e.Config.House.Units {
		id := u.Device.ID
		if u.Device.Undecided {
			findings = append(findings, Finding{Warn, id, "it is undecided, so groups, agents and the emergency stop leave it alone",
				"give it its kind, risk and limits, or essential: true, and remove undecided"})
		}
		switch proof, known := proofs[id]; {
		case !known || proof.Passed:
		case !proof.Time.IsZero():
			findings = append(findings, Finding{Warn, id, "its proof of " + proof.Time.Format(time.DateOnly) + " did not pass", "run again: gateway prove " + id})
		case u.Device.Risk == devices.Irreversible:
			findings = append(findings, Finding{Warn, id, "it is irreversible, and was never proved", "stand beside it and run: gateway prove " + id})
		}
	}
	return findings
}

// unreadable names the topics on which the running gateway got what no driver could make sense of.
func unreadable(status api.Status) (findings []Finding) {
	for _, ignored := range status.Ignored {
		findings = append(findings, Finding{Warn, "broker", fmt.Sprintf("messages on %.200q that made no sense, and were not taken for a state: %d", ignored.Topic, ignored.Count),
			"compare what is sent there with the device's driver section"})
	}
	return findings
}
