package reconcile

import (
	"context"

	"readback/devices"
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

type coversKey struct{}

// Covering returns a context whose write, if it waits for approval, tells the person of the later requests that its
// caller will take a yes to cover. The engine grants nothing for it: each of those passes every check by itself.
func Covering(ctx context.Context, later []devices.Request) context.Context {
	return context.WithValue(ctx, coversKey{}, later)
}

func covered(ctx context.Context) []devices.Request {
	later, _ := ctx.Value(coversKey{}).([]devices.Request)
	return later
}
