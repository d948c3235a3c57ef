package gpio_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	pins "periph.io/x/conn/v3/gpio"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/gpio"
	. "readback/internal/lab/rig/rigtest"
)

// scope is a board that records what is written to its pins. Its inputs stand still, high unless they are grounded.
type scope struct {
	drivers.Board
	began    time.Time
	grounded string
	refuses  string

	mu      sync.Mutex
	trace   []string
	claimed int
}

type probe struct {
	pins.PinOut
	name  string
	high  atomic.Bool
	scope *scope
}

func (s *scope) claim(name string, level pins.Level) (*probe, error) {
	if name == s.refuses {
		return nil, errors.New(name + " is busy")
	}
	s.claimed++
	p := &probe{name: name, scope: s}
	p.high.Store(bool(level))
	return p, nil
}

func (s *scope) Output(name string, idle pins.Level, _ bool) (drivers.Output, error) {
	s.note(name, idle)
	return s.claim(name, idle)
}

func (s *scope) Input(name string, _ pins.Pull, _ func()) (drivers.Input, error) {
	return s.claim(name, pins.Level(!strings.Contains(s.grounded, name)))
}

func (s *scope) note(name string, level pins.Level) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trace = append(s.trace, fmt.Sprintf("%s %s %s", time.Since(s.began), name, level))
}

func (p *probe) Out(level pins.Level) error {
	if p.high.Swap(bool(level)) != bool(level) {
		p.scope.note(p.name, level)
	}
	return nil
}

func (p *probe) Duty() (pins.Duty, error) {
	if p.high.Load() {
		return pins.DutyMax, nil
	}
	return 0, nil
}

func (p *probe) Level() (pins.Level, error) { return pins.Level(p.high.Load()), nil }
func (p *probe) Close() error               { p.scope.claimed--; return nil }

func described(t *testing.T, kind devices.Kind, cfg gpio.Config, board *scope) *gpio.Driver {
	d := devices.Device{Kind: kind, Properties: kind.Specs()[:1]}
	if err := cfg.Describe(&d); err != nil {
		t.Fatal(err)
	}
	board.began = time.Now()
	return gpio.New(cfg, d, board)
}

func TestWhatThePinsDo(t *testing.T) {
	const second = devices.Duration(time.Second)
	for name, test := range map[string]struct {
		kind devices.Kind
		cfg  gpio.Config
		// Requests come a second apart, and the driver is closed after the last.
		requests, want string
	}{
		"an active-low relay is claimed high": {devices.Switch, gpio.Config{Pin: "17", ActiveLow: true},
			"on=true", "0s GPIO17 High, 1s GPIO17 Low"},
		"a bridge rests before it reverses": {devices.Motor, gpio.Config{ForwardPin: "5", ReversePin: "6"},
			"on=true; on=true direction=reverse; on=false",
			"0s GPIO5 Low, 0s GPIO6 Low, 1s GPIO5 High, 2s GPIO5 Low, 2.1s GPIO6 High, 3.1s GPIO6 Low"},
		"so does a blind, which Close halts": {devices.Cover, gpio.Config{ForwardPin: "5", ReversePin: "6", Travel: 10 * second},
			"position=100; position=0",
			"0s GPIO5 Low, 0s GPIO6 Low, 1s GPIO5 High, 2s GPIO5 Low, 2.5s GPIO6 High, 2.5s GPIO6 Low"},
		"a motor that never reaches its switch is cut": {devices.Valve, gpio.Config{ForwardPin: "5", ReversePin: "6", ClosedPin: "7", Travel: 2 * second},
			"open=false; open=false; ; ;", "0s GPIO5 Low, 0s GPIO6 Low, 1s GPIO6 High, 3.5s GPIO6 Low"},
		"a latching valve gets one pulse each way": {devices.Valve, gpio.Config{ForwardPin: "5", ReversePin: "6", Latching: true},
			"open=true; open=false", "0s GPIO5 Low, 0s GPIO6 Low, 1s GPIO5 High, 1.05s GPIO5 Low, 2.05s GPIO6 High, 2.1s GPIO6 Low"},
		"a pulse ends, though the write's context has": {devices.Cover, gpio.Config{PulsePin: "23", ActiveLow: true},
			"position=100;", "0s GPIO23 High, 1s GPIO23 Low, 1.5s GPIO23 High"},
		"Close ends a pulse": {devices.Cover, gpio.Config{PulsePin: "23", Pulse: 10 * second},
			"position=100;", "0s GPIO23 Low, 1s GPIO23 High, 2s GPIO23 Low"},
		"a dead counter costs one portion's time": {devices.Dispenser, gpio.Config{Pin: "5", CounterPin: "6", Travel: 2 * second},
			"portions=50; ; ; ; ;", "0s GPIO5 Low, 1s GPIO5 High, 3s GPIO5 Low"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				board := &scope{}
				driver := described(t, test.kind, test.cfg, board)
				errs := []error{driver.Start(func(devices.Observation) {})}
				for text := range strings.SplitSeq(test.requests, ";") {
					time.Sleep(time.Second)
					req := Request("a " + text)
					ctx, cancel := context.WithCancel(t.Context())
					errs = append(errs, driver.Write(ctx, devices.Command{Set: req.Set, Action: req.Action, Portions: req.Portions}))
					cancel()
				}
				if err := errors.Join(append(errs, driver.Close())...); err != nil || board.claimed != 0 {
					t.Errorf("%v, with %d pins still claimed", err, board.claimed)
				}
				if got := strings.Join(board.trace, ", "); got != test.want {
					t.Errorf("got  %s\nwant %s", got, test.want)
				}
			})
		})
	}
}

func TestAFailedStartKeepsNoPinAndCanBeRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board := &scope{refuses: "GPIO24", grounded: "GPIO24 GPIO25"}
		driver := described(t, devices.Cover, gpio.Config{PulsePin: "23", ClosedPin: "24", OpenPin: "25"}, board)
		if err := driver.Start(func(devices.Observation) {}); err == nil || board.claimed != 0 {
			t.Fatalf("%v, with %d pins claimed", err, board.claimed)
		}
		if err := driver.Write(t.Context(), devices.Command{Set: State("position=100")}); !errors.Is(err, devices.ErrNotSent) {
			t.Fatal(err)
		}
		board.refuses = ""
		if err := driver.Start(func(devices.Observation) {}); err != nil {
			t.Fatal(err)
		}
		if _, err := driver.Read(t.Context()); err == nil || !strings.Contains(err.Error(), "both end switches") {
			t.Errorf("a door at both ends reads with %v", err)
		}
		if err := driver.Close(); err != nil {
			t.Error(err)
		}
	})
}

func TestAValveWithBrokenSwitchesClosesButDoesNotOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board := &scope{grounded: "GPIO24 GPIO25"}
		cfg := gpio.Config{ForwardPin: "5", ReversePin: "6", ClosedPin: "24", OpenPin: "25", Travel: devices.Duration(4 * time.Second)}
		driver := described(t, devices.Valve, cfg, board)
		err := driver.Start(func(devices.Observation) {})
		if driver.Write(t.Context(), devices.Command{Set: State("open=true")}) == nil {
			t.Error("it took the command to open")
		}
		err = errors.Join(err, driver.Write(t.Context(), devices.Command{Set: State("open=false")}))
		time.Sleep(time.Minute)
		err = errors.Join(err, driver.Close())
		if got := strings.Join(board.trace[2:], ", "); err != nil || got != "500ms GPIO6 High, 5.5s GPIO6 Low" {
			t.Error(got, err)
		}
	})
}
