package reconcile

import (
	"context"

	"readback/safety"
)

type wantedKey struct{}

// WhileWanted returns a context whose writes are denied if check fails when they are about to be admitted,
// as when the caller has hung up or the request has expired. Stops are never checked.
// A context that has merely ended does not deny a write: its caller may only have ceased to wait.
func WhileWanted(ctx context.Context, check func(safety.Move) error) context.Context {
	outer := wantedCheck(ctx)
	return context.WithValue(ctx, wantedKey{}, func(move safety.Move) error {
		if err := outer(move); err != nil {
			return err
		}
		return check(move)
	})
}

func wantedCheck(ctx context.Context) func(safety.Move) error {
	if check, ok := ctx.Value(wantedKey{}).(func(safety.Move) error); ok {
		return check
	}
	return func(safety.Move) error { return nil }
}

// unwanted runs the caller's own code, so it must be called outside the lock.
func unwanted(ctx context.Context, move safety.Move) error {
	if move == safety.Stop {
		return nil
	}
	return wantedCheck(ctx)(move)
}
