// Package drivertest is the one suite that every driver passes.
package drivertest

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"readback/devices"
	"readback/simulators"
)

// Subject is a driver that is not yet started, on a simulated device.
type Subject struct {
	Device devices.Device
	Driver devices.Driver
	// Body is nil for a device that is its own truth. The checks that need faults are then left out.
	Body *simulators.Body
	// Wired is true if no network lies between driver and device, so that nothing can be lost or late.
	Wired bool
}

// Run checks the contract on a fake clock. Setup is called for each check, and cleans up with t.Cleanup.
func Run(t *testing.T, setup func(t *testing.T) Subject) {
	for name, check := range checks {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &session{Subject: setup(t), t: t}
				before := s.truth()
				if err := s.Driver.Start(s.report); err != nil {
					t.Fatal(err)
				}
				time.Sleep(time.Second)
				if s.Body != nil && (!s.Device.Matches(before, s.truth()) || s.Body.Pulses() > 0) {
					t.Fatalf("Start moved the device from %s to %s", before, s.truth())
				}
				check(s)
				if err := s.Driver.Close(); err != nil {
					t.Error(err)
				}
				time.Sleep(time.Minute)
			})
		})
	}
}

type session struct {
	Subject
	t       *testing.T
	reports atomic.Int64
	presses atomic.Int64
}

func (s *session) report(obs devices.Observation) {
	s.reports.Add(1)
	if obs.Press == devices.PressSingle && obs.Evidence.Verifies() {
		s.presses.Add(1)
	}
}

func (s *session) truth() devices.State {
	if s.Body == nil {
		return nil
	}
	return s.Body.Truth()
}

func (s *session) read() (devices.Observation, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return s.Driver.Read(ctx)
}

func (s *session) write(cmd devices.Command) {
	s.t.Helper()
	if err := s.Driver.Write(context.Background(), cmd); err != nil {
		s.t.Fatal(err)
	}
}

// shows reports whether a read gives evidence of the state.
func (s *session) shows(want devices.State) bool {
	obs, err := s.read()
	return err == nil && obs.Evidence.Verifies() && !obs.Moving && s.Device.Matches(want, obs.State)
}

func (s *session) readable() bool { return !s.Device.Traits.OneWay && !s.Device.Traits.Sleepy }

// move is a command that changes a device at rest, with the state that it leads to.
type move struct {
	cmd  devices.Command
	want devices.State
}

// moves change each writable property in turn. The first one starts the device.
func (s *session) moves() []move {
	if s.Device.Kind == devices.Dispenser {
		return []move{{devices.Command{Action: devices.Dispense, Portions: 2}, devices.State{devices.Dispensed: devices.Number(2)}}}
	}
	values := devices.State{
		devices.On: devices.Bool(true), devices.Open: devices.Bool(true), devices.Locked: devices.Bool(false),
		devices.Brightness: devices.Number(37), devices.Speed: devices.Number(60), devices.Position: devices.Number(100),
		devices.ColorTemp: devices.Number(4000), devices.Color: devices.Text("#20a0ff"), devices.Direction: devices.Text(devices.Reverse),
		devices.Tilt: devices.Number(70), devices.Target: devices.Number(21.5), devices.HVACMode: devices.Text(devices.HVACOff),
	}
	var moves []move
	for _, spec := range s.Device.Properties {
		set := devices.State{spec.Name: values[spec.Name]}
		if spec.Name == devices.Direction {
			set[devices.On] = devices.Bool(true)
		}
		if target, err := s.Device.Target(set); err == nil {
			moves = append(moves, move{devices.Command{Set: target}, target})
		}
	}
	return moves
}

// travel is longer than any simulated device takes.
const travel = 30 * time.Second

var checks = map[string]func(*session){
	"a write lands and reads back": func(s *session) {
		moves := s.moves()
		if off := s.Device.Off(); off != nil {
			moves = append(moves, move{devices.Command{Set: off}, off})
		}
		for _, m := range moves {
			s.write(m.cmd)
			time.Sleep(travel)
			if s.Body != nil && !s.Device.Matches(m.want, s.truth()) {
				s.t.Fatalf("the device is truly %s, want %s", s.truth(), m.want)
			}
			if s.readable() && len(s.Device.Properties) > 0 && !s.shows(m.want) {
				s.t.Fatalf("a read does not show %s", m.want)
			}
		}
	},
	"a read has the first property, or there is no read": func(s *session) {
		obs, err := s.read()
		switch {
		case !s.readable() && !errors.Is(err, devices.ErrNoRead):
			s.t.Fatalf("got %v, want ErrNoRead", err)
		case !s.readable():
		case err != nil || !obs.Evidence.Verifies() || obs.Time.IsZero():
			s.t.Fatalf("got %+v, %v", obs, err)
		case len(s.Device.Properties) > 0 && obs.State[s.Device.Properties[0].Name].Type() != s.Device.Properties[0].Type:
			s.t.Fatalf("got %s, want a %s", obs.State, s.Device.Properties[0].Type)
		}
	},
	"reads at once all answer, and move nothing": func(s *session) {
		before := s.truth()
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				if _, err := s.read(); err != nil && s.readable() {
					s.t.Error(err)
				}
			})
		}
		all.Wait()
		if !s.Device.Matches(before, s.truth()) {
			s.t.Fatalf("reading moved it to %s", s.truth())
		}
	},
	"a cancelled write is not sent": func(s *session) {
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		for _, m := range s.moves() {
			if err := s.Driver.Write(ctx, m.cmd); !errors.Is(err, devices.ErrNotSent) {
				s.t.Fatalf("got %v, want ErrNotSent", err)
			}
			if time.Sleep(travel); s.Body != nil && s.Device.Matches(m.want, s.truth()) {
				s.t.Fatal("the device moved")
			}
		}
	},
	"a device that did not act is never shown to have": func(s *session) {
		if s.Body == nil || s.Wired || len(s.moves()) == 0 || len(s.Device.Properties) == 0 {
			return
		}
		m := s.moves()[0]
		s.Body.SetFault(simulators.Stale, true)
		for _, fault := range []simulators.Fault{simulators.Deaf, simulators.Stuck, simulators.Reverts, simulators.Offline} {
			s.Body.SetFault(fault, true)
			_ = s.Driver.Write(context.Background(), m.cmd) // it may well fail
			for _, wait := range []time.Duration{0, time.Second, travel} {
				if time.Sleep(wait); s.shows(m.want) {
					s.t.Fatalf("%s: a read shows %s, and it is truly %s", fault, m.want, s.truth())
				}
			}
			s.Body.SetFault(fault, false)
			if time.Sleep(travel); s.Device.Matches(m.want, s.truth()) {
				s.t.Fatalf("%s: the command was sent again later", fault)
			}
		}
	},
	"silence is an error, and the driver recovers": func(s *session) {
		if s.Body == nil || s.Wired || !s.readable() {
			return
		}
		s.Body.SetFault(simulators.Offline, true)
		began := time.Now()
		if obs, err := s.read(); (err == nil && obs.Evidence.Verifies()) || time.Since(began) > 5*time.Second {
			s.t.Fatalf("an offline device read as %+v after %s", obs, time.Since(began))
		}
		s.Body.SetFault(simulators.Offline, false)
		if time.Sleep(travel); !s.shows(nil) {
			s.t.Fatal("it does not read after coming back")
		}
	},
	"a late answer does not pass for a later read": func(s *session) {
		if s.Body == nil || s.Wired || !s.readable() || s.Device.Off() == nil {
			return
		}
		s.shows(nil)
		s.Body.SetDelay(time.Second)
		ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
		defer cancel()
		_, _ = s.Driver.Read(ctx) // it times out, and its answer says off
		s.write(s.moves()[0].cmd)
		if s.shows(s.Device.Off()) {
			s.t.Fatal("the answer from before the write was taken")
		}
	},
	"the timer switches off, and never on": func(s *session) {
		if !s.Device.Traits.Timer {
			return
		}
		s.write(devices.Command{Timer: time.Minute})
		if time.Sleep(time.Second); s.Body.Starts() > 0 {
			s.t.Fatal("setting the timer switched it on")
		}
		start := s.moves()[0]
		start.cmd.Timer = 2 * time.Minute
		s.write(start.cmd)
		time.Sleep(110 * time.Second)
		if obs, _ := s.read(); !s.Device.Matches(start.want, s.truth()) || (s.readable() && !obs.TimerArmed) {
			s.t.Fatalf("before its time it is truly %s, and reads %+v", s.truth(), obs)
		}
		if time.Sleep(12 * time.Second); !s.Device.Matches(s.Device.Off(), s.truth()) {
			s.t.Fatal("it did not switch itself off")
		}
	},
	"three equal presses are three, and a reconnect is none": func(s *session) {
		if s.Body == nil || s.Device.Kind != devices.Button {
			return
		}
		for range 3 {
			s.Body.Click(devices.PressSingle)
		}
		time.Sleep(travel)
		s.Body.Reconnect()
		time.Sleep(travel)
		s.Body.SetFault(simulators.Reboot, true)
		time.Sleep(travel)
		if got := s.presses.Load(); got != 3 {
			s.t.Fatalf("got %d presses, want 3", got)
		}
	},
	"a tilt leaves the position, and a position the tilt": func(s *session) {
		if s.Body == nil || !s.Device.Has(devices.Tilt) {
			return
		}
		want := devices.State{}
		for _, set := range []devices.State{
			{devices.Position: devices.Number(60), devices.Tilt: devices.Number(20)},
			{devices.Tilt: devices.Number(0)}, {devices.Tilt: devices.Number(100)}, {devices.Position: devices.Number(30)},
		} {
			s.write(devices.Command{Set: set})
			time.Sleep(travel)
			if want = want.With(set); !s.Device.Matches(want, s.truth()) {
				s.t.Fatalf("after %s it is truly %s", set, s.truth())
			}
		}
	},
	"nothing is reported or moved after Close": func(s *session) {
		if s.Body == nil {
			return
		}
		if err := s.Driver.Close(); err != nil {
			s.t.Fatal(err)
		}
		time.Sleep(time.Second)
		reports := s.reports.Load()
		s.Body.SetFault(simulators.Reboot, true)
		if time.Sleep(travel); s.reports.Load() != reports || s.Body.Starts()+s.Body.Pulses() > 0 {
			s.t.Fatal("the driver is still at work")
		}
	},
}
