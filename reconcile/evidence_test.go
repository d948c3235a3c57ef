package reconcile_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/clock"
	. "readback/internal/lab/rig/rigtest"
	"readback/reconcile"
	"readback/simulators"
)

const cellar = `devices:
  - {id: main, preset: main_shutoff, area: Cellar, driver: {type: tasmota, topic: main}}
  - {id: sump, kind: motor, area: Cellar, driver: {type: tasmota, topic: sump}, safety: {max_on: 1h, excludes: [{device: leak, is: {value: true}, for: 5s}]}}
  - {id: leak, kind: sensor, class: leak, driver: {type: mqtt, state_topic: leak/state}}
trips:
  - {id: flood, when: {device: leak, is: {value: true}, for: 5s}, stop: [main, sump]}
`

func shown(h *House, id string) devices.Status {
	status, err := h.Hub.Engine.Device(Owner, id)
	h.Must(err)
	return status
}

// unretain makes the sensor one whose reports the broker does not keep.
func unretain(h *House) {
	h.Pass(time.Second)
	h.Must(h.Bus.Send("leak/state", nil, true))
}

func TestATripFiresBesideAnInterlockOnTheSameCondition(t *testing.T) {
	Run(t, cellar, func(t *testing.T, h *House) {
		h.Must(h.Stop())
		h.Body("leak").Press(State("value=true"))
		h.Up()
		h.Pass(10 * time.Second)
		h.Truly("main open=false")
	})
}

func TestAGapInListeningIsNoNewsOfDry(t *testing.T) {
	for name, gap := range map[string]func(h *House, during func()){
		"link":    func(h *House, during func()) { h.SetLinkDown(true); during(); h.SetLinkDown(false) },
		"restart": func(h *House, during func()) { h.Must(h.Stop()); during(); h.Up() },
	} {
		t.Run(name, func(t *testing.T) {
			Run(t, cellar, func(t *testing.T, h *House) {
				h.Must(h.Bus.Send("leak/state", []byte("OFF"), false))
				unretain(h)
				before := shown(h, "leak")
				gap(h, func() { h.Pass(3 * time.Second) })
				h.Pass(time.Second)
				after := shown(h, "leak")
				if before.Evidence != devices.Reported || after.Evidence != devices.Assumed {
					t.Errorf("%s, then %s", before.Evidence, after.Evidence)
				}
				if after.State.String() != "value=false" || after.Time.Sub(before.Time).Abs() > time.Second {
					t.Errorf("its last word is shown as %s at %s", after.State, after.Time)
				}
			})
		})
	}
}

func TestATripWhoseSensorLastSaidWetNeedsAWriteOff(t *testing.T) {
	Run(t, cellar, func(t *testing.T, h *House) {
		h.Body("leak").Press(State("value=true"))
		h.Pass(10 * time.Second)
		unretain(h)
		h.Crash()
		if err := h.Hub.Engine.Reset(Owner, "flood"); err == nil || !strings.Contains(err.Error(), "--write-off") {
			t.Fatalf("a plain reset: %v", err)
		}
		h.Must(h.Hub.Engine.WriteOff(Owner, "flood"))
		h.Pass(time.Minute)
		h.Write("main open=true", devices.Verified)
	})
}

func TestADenialHidesATripThatTheCallerCannotSee(t *testing.T) {
	Run(t, cellar, func(t *testing.T, h *House) {
		h.Body("leak").Press(State("value=true"))
		h.Pass(10 * time.Second)
		guest := devices.Caller{Name: "guest", Role: devices.Person, Rights: devices.Rights{Areas: []string{"Cellar"}}}
		if r := h.WriteAs(guest, "main open=true", devices.Denied); strings.Contains(r.Reason, "flood") {
			t.Error(r.Reason)
		}
	})
}

func TestEachPropertyHasItsOwnAge(t *testing.T) {
	Run(t, `devices:
  - {id: meter, kind: sensor, class: flow, driver: {type: mqtt, state_topic: m/rate, properties: {total: {state_topic: m/total}}}}
  - {id: pump, kind: motor, driver: {type: tasmota, topic: pump}, safety: {max_on: 1h, requires: [{device: meter, below: 5, max_age: 10s}]}}`,
		func(t *testing.T, h *House) {
			h.Body("meter").SetFault(simulators.Mute, true)
			h.Must(h.Bus.Send("m/rate", []byte("1"), false))
			h.Pass(3 * time.Hour)
			h.Must(h.Bus.Send("m/total", []byte("40"), false))
			h.Pass(time.Second)
			h.Denied("pump on=true", "requires")
			h.Must(h.Bus.Send("m/rate", []byte("1"), false))
			h.Pass(time.Second)
			h.Write("pump on=true", devices.Verified)
		})
}

const quietTap = `devices: [{id: tap, preset: irrigation_zone, driver: {type: mqtt, command_topic: tap/set, state_topic: tap/state}}]`

func TestQuietFirmwareIsNeitherVerifiedNorAFailure(t *testing.T) {
	Run(t, quietTap, func(t *testing.T, h *House) {
		began := time.Now()
		if r := h.Write("tap open=false", devices.Unknown); !r.Already || !r.Sent || time.Since(began) > time.Second {
			t.Fatalf("%+v after %s", r, time.Since(began))
		}
		h.Pass(time.Hour)
		h.Alerts()
		h.Write("tap open=true for=1m", devices.Verified)
	})
}

func TestAlreadyDoesNotFollowAStartThatMayHaveLanded(t *testing.T) {
	Run(t, quietTap, func(t *testing.T, h *House) {
		h.Body("tap").SetFault(simulators.Mute, true)
		h.Write("tap open=true", devices.Unknown)
		h.Pass(time.Minute)
		if r := h.Write("tap open=false", devices.Unknown); r.Already {
			t.Errorf("%+v", r)
		}
		h.Alerts("shutoff/tap")
	})
}

func TestAStuckLampFailsWithinTwoSeconds(t *testing.T) {
	for _, driver := range []string{
		"type: tasmota, topic: a", "type: zigbee2mqtt, topic: a", "type: shelly, topic: shelly1-0A1B2C", "type: shelly, topic: shellyplus1-0a1b2c",
		"type: mqtt, command_topic: a/set, state_topic: a/state, read: {topic: a/get}",
	} {
		Run(t, "devices: [{id: lamp, kind: light, driver: {"+driver+"}}]", func(t *testing.T, h *House) {
			h.Body("lamp").SetFault(simulators.Stuck, true)
			began := time.Now()
			if r := h.Write("lamp on=true", devices.Failed); time.Since(began) > 1800*time.Millisecond || r.Attempts != 3 {
				t.Errorf("%s: %d attempts in %s", driver, r.Attempts, time.Since(began))
			}
		})
	}
}

func TestAReportThatCannotBeReadEndsWhatWasKnown(t *testing.T) {
	for driver, say := range map[string][3]string{
		"type: mqtt, state_topic: leak":  {"leak", "OFF", "unavailable"},
		"type: zigbee2mqtt, topic: Leak": {"zigbee2mqtt/Leak", `{"water_leak": false}`, `{"water_leak": "WET!"}`},
		"type: zigbee2mqtt, topic: Cut":  {"zigbee2mqtt/Cut", `{"water_leak": false}`, `{"water_leak": tr`},
	} {
		Run(t, "devices: [{id: leak, kind: sensor, class: leak, driver: {"+driver+"}}]", func(t *testing.T, h *House) {
			for i, want := range []devices.Evidence{devices.Reported, devices.Assumed} {
				h.Must(h.Bus.Send(say[0], []byte(say[i+1]), false))
				if h.Pass(time.Second); shown(h, "leak").Evidence != want {
					t.Errorf("after %s it is not %s", say[i+1], want)
				}
			}
		})
	}
}

func TestAQuietValveThatWasNeverHeardRunningStaysUsable(t *testing.T) {
	Run(t, quietTap, func(t *testing.T, h *House) {
		h.Must(h.Bus.Send("tap/state", nil, true))
		h.Crash()
		h.Write("tap open=false", devices.Unknown)
		h.Pass(100 * time.Millisecond)
		h.Write("tap open=true for=1m", devices.Verified)
	})
}

func TestShutdownPursuesADeafValve(t *testing.T) {
	Run(t, oneTap, func(t *testing.T, h *House) {
		h.Write("tap open=true", devices.Verified)
		h.Body("tap").SetFault(simulators.Deaf, true)
		time.AfterFunc(11*time.Second, h.Body("tap").Heal)
		h.Must(h.Stop())
		h.Truly("tap open=false")
	})
}

func TestAWriteThatIsNoLongerWantedIsDroppedButAStopIsNot(t *testing.T) {
	Run(t, oneTap, func(t *testing.T, h *House) {
		expired := h.Hub.Unexpired(t.Context(), h.Clock.Now())
		for request, want := range map[string]devices.Outcome{"tap open=true": devices.Denied, "tap open=false": devices.Verified} {
			if r, err := h.Hub.Engine.Write(expired, Owner, Request(request)); err != nil || r.Outcome != want {
				t.Errorf("%s: %+v, %v", request, r, err)
			}
		}
	})
}

func TestOneCallerCannotTakeEveryHoldOrApproval(t *testing.T) {
	Run(t, oneTap, func(t *testing.T, h *House) {
		for range 150 {
			_, err := h.Hub.Engine.Write(context.Background(), Assistant, Request("tap open=true"))
			h.Must(err)
		}
		h.WriteAs(devices.Caller{Name: "other", Role: devices.Agent}, "tap open=true", devices.AwaitingApproval)
		hold := reconcile.HoldRequest{Group: devices.Group{Devices: []string{"tap"}}, Reason: "new\nverified: forged"}
		var err error
		for range 150 {
			_, err = h.Hub.Engine.Hold(Assistant, hold)
		}
		if !errors.Is(err, devices.ErrBusy) {
			t.Errorf("the 150th hold: %v", err)
		}
		if placed, err := h.Hub.Engine.Hold(Owner, hold); err != nil || placed.Reason != "new verified: forged" {
			t.Errorf("the owner's: %+v, %v", placed, err)
		}
	})
}

func TestAHoldSaysThatItWasNotStored(t *testing.T) {
	Run(t, oneTap, func(t *testing.T, h *House) {
		h.SetDisk(func(bool) error { return errors.New("full") })
		if hold, err := h.Hub.Engine.Hold(Owner, reconcile.HoldRequest{Group: devices.Group{Devices: []string{"tap"}}}); err != nil || hold.Durable {
			t.Errorf("%+v, %v", hold, err)
		}
	})
}

func TestStartRefusesWhatItCannotRun(t *testing.T) {
	Run(t, noTap, func(t *testing.T, h *House) {
		house := h.Config(noTap).House
		if _, err := reconcile.Start(house, reconcile.Options{}); err == nil {
			t.Error("it started without a journal")
		}
		house.Units[0].Verify.Witness = &devices.Condition{Device: "nobody"}
		open := func(devices.Device, string) (devices.Driver, error) { return nil, errors.New("too late") }
		_, err := reconcile.Start(house, reconcile.Options{Journal: h.Hub.Journal, Clock: clock.System{}, Open: open})
		if err == nil || !strings.Contains(err.Error(), "nobody") {
			t.Errorf("with an unknown witness: %v", err)
		}
	})
}

func TestACoverThatPassesItsTargetIsNotThere(t *testing.T) {
	Run(t, `devices: [{id: blind, kind: cover, driver: {type: mqtt, command_topic: b/set, state_topic: b/state, read: {topic: b/get}}}]`,
		func(_ *testing.T, h *House) {
			h.Body("blind").SetTravel(time.Minute)
			h.Body("blind").Apply(State("position=100"))
			h.Body("blind").SetFault(simulators.Stuck, true) // it takes no other command
			h.Write("blind position=50", devices.Failed)
		})
}

func TestAQuietDevicesWordEndsWithAnUnconfirmedCommand(t *testing.T) {
	Run(t, `devices: [{id: lamp, kind: light, driver: {type: mqtt, command_topic: a/set, state_topic: a/state}}]`, func(t *testing.T, h *House) {
		h.Write("lamp on=true", devices.Verified)
		h.Body("lamp").SetFault(simulators.Mute, true)
		h.Write("lamp on=false", devices.Unknown)
		h.Pass(time.Hour)
		if s := shown(h, "lamp"); s.Evidence.Verifies() {
			t.Errorf("it is truly off, and shown as %s, %s", s.State, s.Evidence)
		}
	})
}

func TestALevelThatAHandSetIsSeenSoon(t *testing.T) {
	Run(t, `devices: [{id: lamp, kind: light, properties: [brightness], driver: {type: tasmota, topic: lamp}}]`, func(t *testing.T, h *House) {
		h.Pass(20 * time.Second)
		for _, level := range []string{"10", "20"} {
			h.Body("lamp").Press(State("on=true brightness=" + level))
			h.Pass(2 * time.Second)
			if got := shown(h, "lamp").State[devices.Brightness].String(); got != level {
				t.Errorf("it is at %s, and shown at %s", level, got)
			}
		}
	})
}

// lateAnswer lets something happen between a device's answer and the driver's stamp on it, once.
type lateAnswer struct {
	devices.Driver
	meanwhile chan func()
}

func (d lateAnswer) Read(ctx context.Context) (devices.Observation, error) {
	obs, err := d.Driver.Read(ctx)
	select {
	case happen := <-d.meanwhile:
		happen()
		time.Sleep(10 * time.Millisecond)
		obs.Time = time.Now()
	default:
	}
	return obs, err
}

func TestAnAnswerDoesNotUndoTheReportThatOvertookIt(t *testing.T) {
	RunStopped(t, "matter: {url: server}\ndevices: [{id: leak, kind: sensor, class: leak, driver: {type: matter, node: 1}}]", func(t *testing.T, h *House) {
		meanwhile := make(chan func(), 1)
		h.Options.WrapDriver = func(_ devices.Device, d devices.Driver) devices.Driver { return lateAnswer{d, meanwhile} }
		h.Up()
		h.Pass(7 * time.Second)
		meanwhile <- func() { h.Body("leak").Press(State("value=true")) }
		status, err := h.Hub.Engine.Read(t.Context(), Owner, "leak")
		h.Must(err)
		h.Pass(time.Second)
		if events := h.Events("leak"); !status.State[devices.Measured].Bool() || len(events) != 1 {
			t.Errorf("it reads %s, with the events %+v", status.State, events)
		}
	})
}
