package reconcile

import (
	"context"

	"readback/devices"
	"readback/safety"
)

// maxPosted bounds the posted writes that wait for one device. Stops are not counted against it.
const maxPosted = 32

// postQueue orders an actuator's posted writes.
type postQueue struct {
	waiting, stops int
	// last closes when the latest of them has its verdict.
	last chan struct{}
}

// Post is Submit for a caller that cannot wait even for the verdict, such as the handler of a message.
// The writes posted for one device are judged in the order of the calls, except that a stop waits for
// nothing and cancels the starts before it. Unless Post returns an error, done is called once, on another goroutine.
func (e *Engine) Post(ctx context.Context, c devices.Caller, req devices.Request, done func(devices.Receipt, error)) (err error) {
	move, arrived := e.foresee(req), e.arrivals.Add(1)
	isStop := move == safety.Stop && !req.DryRun && c.Mode != devices.ModePlan
	e.updateFor(move, func(t *tx) {
		var u *unit
		if u, err = t.find(c, req.Device); err != nil {
			return
		}
		count := &u.posts.waiting
		if isStop {
			count = &u.posts.stops
		}
		if t.closed() || *count >= maxPosted {
			err = devices.Errorf(devices.ErrBusy, "too many writes wait for this device; try again shortly")
			return
		}
		*count++
		previous, decided := u.posts.last, make(chan struct{})
		u.posts.last = decided
		t.spawn(func(e *Engine) {
			if previous != nil && !isStop {
				<-previous
			}
			w, err := e.submit(ctx, c, req, arrival{number: arrived, ordered: true})
			close(decided)
			e.update(func(*tx) { *count-- })
			if err != nil {
				done(devices.Receipt{}, err)
				return
			}
			done(e.outcome(ended(), c, w), nil)
		})
	})
	return err
}
