package doctor

import (
	"context"

	"readback/internal/catalog"
	"readback/reconcile"
)

// isSimulated is true if the running gateway's devices are not those at the config's addresses.
func (e *exam) isSimulated() bool { return e.running != nil && e.running.Simulated }

// answerOrTrouble also names a wrong key or a missing entity of a device that cannot be asked.
// A running gateway's own reading comes first, since the doctor may be the one connection too many.
func (e *exam) answerOrTrouble(ctx context.Context, env *catalog.Env, u reconcile.Unit, trouble error) Finding {
	if trouble == nil {
		return e.answer(ctx, env, u)
	}
	if e.running != nil {
		if finding := e.answer(ctx, env, u); finding.Level == OK {
			return finding
		}
	}
	if u.Device.OftenUnpowered {
		return Finding{Note, u.Device.ID, "it does not answer, and is often unpowered: " + trouble.Error(), ""}
	}
	return Finding{Fail, u.Device.ID, trouble.Error(), "compare its driver section with what this finds: gateway discover"}
}
