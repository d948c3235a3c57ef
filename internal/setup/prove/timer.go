package prove

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/clock"
	"readback/internal/front/api"
	"readback/internal/hub"
)

// The device's timer is set to timerRun, and the gateway's own shut-off is owed at gatewayRun.
const (
	timerRun   = 5 * time.Second
	gatewayRun = 12 * time.Second
	lookEvery  = 500 * time.Millisecond
)

// checkTimer shows that the device would shut with the gateway dead.
func (s *session) checkTimer(ctx context.Context) error {
	const check = "timer"
	d := s.before
	running, _ := d.Running(d.State)
	switch {
	case d.Off() == nil || d.Essential || !s.isGuarded():
		return nil
	case d.Undecided && d.MaxOn == 0:
		s.note(check, hub.CheckSkipped, "the gateway sets no timer on an undecided device", "")
		return nil
	case !d.Traits.Timer:
		s.note(check, hub.CheckSkipped, "it has no timer that the gateway can set", "")
		return nil
	case running || s.runFor(gatewayRun).Std() < gatewayRun:
		s.note(check, hub.CheckSkipped, "this takes a device that is off, and may run for 12 seconds", "")
		return nil
	}
	w := api.Write{Set: devices.State{d.Kind.Power(): devices.Bool(true)}, For: s.runFor(gatewayRun), DeviceTimer: devices.Duration(timerRun), DryRun: true}
	if err := s.awaitLimits(ctx, w); err != nil {
		if refused, ok := errors.AsType[*client.Error](err); ok && refused.Status == http.StatusBadRequest {
			s.note(check, hub.CheckSkipped, refused.Message, "")
			return nil
		}
		return err
	}
	s.person.Tell("Its own timer should now stop it after 5 seconds. If it does not, the gateway does after 12.")
	w.DryRun = false
	r, err := s.move(ctx, check, w)
	if err != nil {
		return err
	}
	return s.judgeTimer(ctx, r)
}

// longestRest is how long the proof waits for a rest or a rate.
const longestRest = 2 * time.Minute

func (s *session) awaitLimits(ctx context.Context, dryRun api.Write) error {
	r, err := client.Post[devices.Receipt](ctx, s.gateway, s.path("/writes"), dryRun)
	if wait := r.RetryAfter.Std(); err == nil && wait > 0 && wait <= longestRest {
		s.person.Tell("Its limits make it wait " + s.speaker.Duration(wait) + ".")
		return clock.Sleep(ctx, wait)
	}
	return err
}

func (s *session) judgeTimer(ctx context.Context, start devices.Receipt) error {
	const check, noTimer = "timer", "driver: {timer: false}"
	if !start.Settled() {
		return s.stop(check, hub.CheckFailed, "it did not start with a timer: "+start.Reason, noTimer)
	}
	ran, err := s.awaitStop(ctx, start)
	if err != nil {
		return err
	}
	later, err := client.Get[[]devices.Receipt](ctx, s.gateway, "/v1/writes?limit=10&device="+url.QueryEscape(start.Device))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(later, func(r devices.Receipt) bool { return r.ID > start.ID }) || ran >= gatewayRun {
		return s.stop(check, hub.CheckFailed, "its timer had not stopped it when the gateway did", noTimer)
	}
	saw, err := s.person.Ask(ctx, "Did you see it run for about 5 seconds, and then stop by itself?", Yes, No)
	if err != nil {
		return err
	}
	if saw == No {
		return s.stop(check, hub.CheckFailed, "it said that its timer stopped it, and you saw otherwise", noTimer)
	}
	s.note(check, hub.CheckPassed, fmt.Sprintf("its own timer stopped it after %.0f s", ran.Seconds()), "")
	return nil
}

// awaitStop says how long the run lasted, as far as the gateway's own shut-off.
func (s *session) awaitStop(ctx context.Context, start devices.Receipt) (ran time.Duration, err error) {
	began := time.Now().Add(-time.Duration(start.Millis) * time.Millisecond)
	for time.Since(began) < gatewayRun {
		now, err := s.read(ctx)
		if running, known := now.Running(now.State); err != nil || (known && !running && now.Evidence.Verifies()) {
			return time.Since(began), err
		}
		if err := clock.Sleep(ctx, lookEvery); err != nil {
			return 0, err
		}
	}
	return time.Since(began), nil
}

// checkFreshness finds a bridge or a broker that answers for a device which is not there.
func (s *session) checkFreshness(ctx context.Context) error {
	const check = "fresh reads"
	d := s.before
	running, _ := d.Running(d.State)
	if !d.Fresh || s.setup.Driver == "gpio" || s.setup.Driver == "virtual" || (running && d.Essential) {
		return nil
	}
	s.putBack(ctx)
	answer, err := s.person.Ask(ctx, "To see that no cache answers for it, cut its power or its network if you safely can.", Done, Skip)
	if err != nil || answer == Skip {
		s.note(check, hub.CheckSkipped, "its reads were not tried with the device cut off", "")
		return nil
	}
	cutOff, err := s.read(ctx)
	if err != nil {
		return err
	}
	s.person.Tell("You can connect it again.")
	if cutOff.Fresh {
		return s.stop(check, hub.CheckFailed, "something answered for it while it was cut off; gateway doctor may name a bridge's setting that does that", "")
	}
	s.note(check, hub.CheckPassed, "nothing answered for it while it was cut off", "")
	return nil
}
