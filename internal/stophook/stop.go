package stophook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/clock"
)

const (
	lookEvery   = 100 * time.Millisecond
	resendEvery = time.Second
	// blindSends is how often a stop goes to a device that cannot be asked.
	blindSends = 3
)

// Result is what became of one output. Verified rests on the device's own word; no witness is asked.
type Result struct {
	Device  string          `json:"device"`
	Outcome devices.Outcome `json:"outcome"`
	Detail  string          `json:"detail"`
}

// AfterCleanExit returns the part of the plan that is left when the daemon has made its own shut-offs.
func (p Plan) AfterCleanExit() Plan {
	p.Outputs = slices.DeleteFunc(slices.Clone(p.Outputs), func(o Output) bool { return !o.Always })
	return p
}

// Stop stops every output at once, but dependants first. A dead device delays only itself.
func (p Plan) Stop(ctx context.Context, env *catalog.Env) []Result {
	env.UseKeys(p.Keys)
	// stopped ends for a device when it has stopped or its grace is over.
	stopped, done := map[string]context.Context{}, map[string]context.CancelFunc{}
	for _, out := range p.Outputs {
		stopped[out.Device.ID], done[out.Device.ID] = context.WithTimeout(ctx, out.Grace.Std())
	}
	results := make([]Result, len(p.Outputs))
	var all sync.WaitGroup
	for i, out := range p.Outputs {
		all.Go(func() {
			defer done[out.Device.ID]()
			for _, id := range out.After {
				if first := stopped[id]; first != nil {
					<-first.Done()
				}
			}
			ctx, cancel := context.WithTimeout(ctx, out.Limit.Std())
			defer cancel()
			results[i].Device = out.Device.ID
			results[i].Outcome, results[i].Detail = out.stop(ctx, env)
		})
	}
	all.Wait()
	return results
}

func (o Output) stop(ctx context.Context, env *catalog.Env) (devices.Outcome, string) {
	// reported is the live word of a device that cannot be asked.
	var reported atomic.Pointer[devices.Observation]
	driver, err := env.Open(o.Device, o.Wiring)
	if err == nil {
		err = driver.Start(func(obs devices.Observation) {
			if obs.Evidence.Verifies() && len(obs.State) > 0 {
				reported.Store(&obs)
			}
		})
	}
	if err != nil {
		return devices.Unknown, err.Error()
	}
	defer func() { _ = driver.Close() }() // the process ends next
	if len(o.Set) == 0 && o.Action == "" {
		// Claiming the pins has put them to rest, and a read fails if one is not.
		if _, err := driver.Read(ctx); errors.Is(err, devices.ErrNoRead) {
			return devices.Unknown, "its pins were put to rest, but it can give no evidence"
		} else if err != nil {
			return devices.Unknown, err.Error()
		}
		return devices.Verified, "its pins are at rest"
	}
	outcome, detail := devices.Unknown, "it did not answer"
	sent := 0
	// refusal is why the first stop could not be sent. The last may only have run out of time.
	var refusal error
	for ctx.Err() == nil {
		err := driver.Write(ctx, devices.Command{Set: o.Set, Action: o.Action})
		if errors.Is(err, devices.ErrNotSent) {
			refusal = cmp.Or(refusal, err)
		} else {
			sent++
		}
		obs, readErr := o.watch(ctx, driver)
		if live := reported.Load(); errors.Is(readErr, devices.ErrNoRead) && live != nil {
			obs, readErr = *live, nil
		}
		switch failure := cmp.Or(err, readErr); {
		case readErr == nil && o.shownBy(obs):
			return devices.Verified, "it reads " + obs.State.String()
		case errors.Is(readErr, devices.ErrNoRead) && sent >= blindSends:
			return devices.Unknown, "the stop was sent, but it can give no evidence"
		case readErr == nil && obs.Evidence.Verifies() && len(obs.State) > 0:
			outcome, detail = devices.Failed, "it still reads "+obs.State.String()
		case ctx.Err() != nil, errors.Is(failure, context.DeadlineExceeded), errors.Is(failure, devices.ErrNotSent):
			// These say nothing of the device, and a later attempt may get through.
		default:
			outcome, detail = devices.Unknown, fmt.Sprint(cmp.Or(failure, errors.New("its answer does not say")))
		}
	}
	if sent == 0 && outcome == devices.Unknown && refusal != nil {
		detail = refusal.Error()
	}
	return outcome, detail
}

func (o Output) shownBy(obs devices.Observation) bool {
	return obs.Evidence.Verifies() && !obs.Moving && o.Device.Matches(o.Set, obs.State)
}

// watch reads until the device shows the stop, or it is time to send it again.
func (o Output) watch(ctx context.Context, driver devices.Driver) (devices.Observation, error) {
	for began := time.Now(); ; {
		readCtx, cancel := context.WithTimeout(ctx, 2*resendEvery)
		obs, err := driver.Read(readCtx)
		cancel()
		if (err == nil && o.shownBy(obs)) || time.Since(began) >= resendEvery {
			return obs, err
		}
		if clock.Sleep(ctx, lookEvery) != nil {
			return obs, err
		}
	}
}
