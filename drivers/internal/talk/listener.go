package talk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"readback/devices"
	"readback/drivers"
)

// Listener keeps a driver's subscriptions and its way to report. The zero Listener is closed.
type Listener struct {
	mu      sync.Mutex
	report  func(devices.Observation)
	cancels []func()
	// read is what has been reported of the message in hand.
	read devices.Observation
}

// Open has observations go to report until Close.
func (l *Listener) Open(report func(devices.Observation)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.report = report
}

// Listen subscribes until Close. A message that is huge, or that handle does not understand,
// is counted, and ends what was known. An empty one only clears what was retained.
func (l *Listener) Listen(bus drivers.Bus, filter string, handle func(drivers.Message) (understood bool)) {
	l.OnClose(bus.Subscribe(filter, func(m drivers.Message) {
		l.takeRead()
		if len(m.Payload) == 0 || (len(m.Payload) <= drivers.MaxPayload && handle(m)) {
			return
		}
		bus.Ignored(m.Topic)
		if obs := l.takeRead(); !m.Retained {
			obs.Garbled = true
			l.Report(obs)
		}
	}))
}

func (l *Listener) takeRead() (obs devices.Observation) {
	l.mu.Lock()
	defer l.mu.Unlock()
	obs, l.read = l.read, obs
	return obs
}

// OnClose has Close call cancel.
func (l *Listener) OnClose(cancel func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cancels = append(l.cancels, cancel)
}

// Report passes an observation on, unless it says nothing. No lock of the driver may be held.
func (l *Listener) Report(obs devices.Observation) {
	l.mu.Lock()
	report := l.report
	l.read = obs
	l.mu.Unlock()
	aboutState := obs.Evidence != "" || obs.Garbled
	aboutDevice := obs.Link != "" || obs.Battery != nil || obs.Busy > 0 || obs.Traits != nil
	if report != nil && (aboutState || aboutDevice) {
		obs.Time = cmp.Or(obs.Time, time.Now())
		report(obs)
	}
}

// Close ends the subscriptions.
func (l *Listener) Close() error {
	l.mu.Lock()
	cancels := l.cancels
	l.cancels, l.report = nil, nil
	l.mu.Unlock()
	for _, cancel := range cancels {
		cancel()
	}
	return nil
}

// Link reads a device's will. One that connects while we listen may have rebooted.
func Link(online bool, m drivers.Message) devices.Observation {
	switch {
	case !online:
		return devices.Observation{Link: devices.Offline}
	case m.Retained:
		return devices.Observation{Link: devices.Online}
	}
	return devices.Observation{Link: devices.Rebooted}
}

// Hint makes a state a reason to ask the device, and an empty state nothing.
func Hint(state devices.State) devices.Observation {
	if len(state) == 0 {
		return devices.Observation{}
	}
	return devices.Observation{State: state, Evidence: devices.Assumed}
}

// NotSent is for a write that failed before its command left.
func NotSent(err error) error {
	if err == nil || errors.Is(err, devices.ErrNotSent) {
		return err
	}
	if err == context.DeadlineExceeded { //nolint:errorlint // one that is wrapped has words of its own
		err = errors.New("it could not be reached in time")
	}
	return fmt.Errorf("%w: %w", devices.ErrNotSent, err)
}

// Unfit is NotSent for a command that the device is known not to take.
func Unfit(err error) error {
	return fmt.Errorf("%w, since %w: %w", devices.ErrNotSent, devices.ErrUnfit, err)
}

// Partly keeps a write of several messages from claiming that nothing was sent.
func Partly(begun bool, err error) error {
	if begun && err != nil {
		return errors.New("only in part: " + strings.TrimPrefix(err.Error(), "not sent: "))
	}
	return err
}
