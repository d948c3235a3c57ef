package prove

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/clock"
	"readback/internal/hub"
)

// pressWait allows for a button that waits to tell one press from two.
const pressWait = 2 * time.Second

// checkPress needs one press by the person to be one press in the gateway.
func (s *session) checkPress(ctx context.Context) error {
	const check = "press"
	before, err := s.latestEvents(ctx)
	if err != nil {
		return err
	}
	answer, err := s.person.Ask(ctx, "Press "+s.before.Name+" once, briefly. Any routine that it triggers will run.", Done, Skip)
	if err != nil {
		return err
	}
	if answer == Skip {
		return s.stop(check, hub.CheckOpen, "it was not pressed", "")
	}
	_ = clock.Sleep(ctx, pressWait) // the next call fails too
	after, err := s.latestEvents(ctx)
	if err != nil {
		return err
	}
	var seen int64
	for _, event := range before {
		seen = max(seen, event.Seq)
	}
	var presses []string
	for _, event := range after {
		if event.Seq > seen && event.Press != "" && event.Press != devices.PressRelease {
			presses = append(presses, event.Press)
		}
	}
	if len(presses) != 1 {
		return s.stop(check, hub.CheckFailed, fmt.Sprintf("you pressed it once, and the gateway heard %d presses", len(presses)), "")
	}
	s.note(check, hub.CheckPassed, "the gateway heard it once, as "+presses[0], "")
	return nil
}

func (s *session) latestEvents(ctx context.Context) ([]devices.Event, error) {
	return client.Get[[]devices.Event](ctx, s.gateway, "/v1/history?device="+url.QueryEscape(s.before.ID))
}
