package api

import (
	"reflect"

	"readback/internal/hub"
)

// ProofRequest is what an owner saw of a device.
type ProofRequest struct {
	Checks []hub.Check `json:"checks"`
}

func (s *Server) proofRoutes() {
	Route(s, Spec{Pattern: "GET /v1/proofs", Access: SeesAll, Summary: "Each device's last proof"}, func(*Call) ([]hub.Proof, error) {
		return s.hub.Proofs()
	})
	Route(s, Spec{
		Pattern: "POST /v1/devices/{id}/proof", Access: Owner, Summary: "Record a proof",
		Body: reflect.TypeFor[ProofRequest](), Needs: []string{"checks"},
	}, func(call *Call) (hub.Proof, error) {
		req, err := Body[ProofRequest](call)
		if err != nil {
			return hub.Proof{}, err
		}
		return s.hub.RecordProof(call.Context(), call.PathValue("id"), req.Checks)
	})
}
