package gpio

import (
	"context"
	"time"
)

// job is timed work that outlasts the write that began it: a pulse, a dose or a travel.
type job struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// begin runs work, and then releases the outputs however it ended. The caller has the turn.
func (w *wiring) begin(work func(ctx context.Context), outputs ...*output) {
	ctx, cancel := context.WithCancel(w.ctx)
	j := &job{cancel, make(chan struct{})}
	w.job = j
	w.running.Go(func() {
		defer signal(w.changed)
		defer close(j.done)
		defer cancel()
		work(ctx)
		for _, out := range outputs {
			_ = out.insistOff() // idle tells of it at the next read
		}
	})
}

func (w *wiring) busy() bool {
	if w.job == nil {
		return false
	}
	select {
	case <-w.job.done:
		return false
	default:
		return true
	}
}

// halt ends the job, and returns once its outputs are released.
func (w *wiring) halt() {
	if w.job != nil {
		w.job.cancel()
		<-w.job.done
	}
}

// idle fails if an output is active while no job drives it, and tries again to release it.
func (w *wiring) idle() error {
	for _, out := range w.outputs {
		if on, err := out.active(); err != nil {
			return err
		} else if on && !w.busy() {
			if err := out.confirm(false); err != nil {
				return err
			}
		}
	}
	return nil
}

// watchEvery is how often a job looks at its switch without an edge, to notice one that cannot be read.
const watchEvery = 100 * time.Millisecond

// await reports whether reached came true within the limit. An error from it ends the wait.
func (w *wiring) await(ctx context.Context, limit time.Duration, reached func() (bool, error)) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		if there, err := reached(); there || err != nil {
			return err == nil
		}
		select {
		case <-ctx.Done():
			return false
		case <-w.switched:
		case <-ticker.C:
		}
	}
}
