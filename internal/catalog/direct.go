package catalog

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"readback/devices"
)

// tryOutTime outlasts an attempt to connect, so that the reason for a failure is known.
const tryOutTime = 9 * time.Second

// IsDirect reports whether an encoded section reaches its device over the network without a broker or a pairing.
func IsDirect(encoded string) bool {
	driverType, _, _ := strings.Cut(encoded, " ")
	return driverType == "esphome" || driverType == "matter"
}

// tryOut starts a driver and reads once. It returns what the driver has learnt by then, and the answer.
func tryOut(ctx context.Context, env *Env, w Wiring, d devices.Device) (Learnt, devices.Observation) {
	ctx, cancel := context.WithTimeout(ctx, max(tryOutTime, d.Traits.ReadTimeout))
	defer cancel()
	var traits atomic.Pointer[devices.Traits]
	traits.Store(&d.Traits)
	driver, err := w.Open(env, d)
	if err == nil {
		err = driver.Start(func(obs devices.Observation) {
			if obs.Traits != nil {
				traits.Store(obs.Traits)
			}
		})
	}
	if err != nil {
		return Learnt{Traits: d.Traits, Trouble: err}, devices.Observation{}
	}
	obs, err := driver.Read(ctx)
	_ = driver.Close() // it cannot fail, and waits for the reports under way
	learnt := Learnt{Traits: *traits.Load()}
	if errors.Is(err, context.DeadlineExceeded) {
		learnt.Trouble = errors.New("nothing came back in time")
	} else if !errors.Is(err, devices.ErrNoRead) {
		learnt.Trouble = err
	}
	for _, name := range []devices.Property{devices.Brightness, devices.Speed, devices.Direction, devices.Tilt} {
		if err == nil && d.Has(name) && obs.State[name].IsZero() {
			learnt.Advice = append(learnt.Advice, Advice{"it does not tell its " + string(name), "if it has none, remove that from its properties"})
		}
	}
	return learnt, obs
}
