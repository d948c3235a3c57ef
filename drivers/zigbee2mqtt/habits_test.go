package zigbee2mqtt_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
	"readback/simulators/zigbeesim"
)

const (
	cover = `devices: [{id: a, kind: cover, driver: {type: zigbee2mqtt, topic: a}}]`
	meter = `devices: [{id: a, kind: sensor, class: power, driver: {type: zigbee2mqtt, topic: a}}]`
)

func (m *mesh) reads(id string, want float64) {
	m.T.Helper()
	if s := m.status(id); s.State[devices.Measured] != devices.Number(want) || !s.Evidence.Verifies() {
		m.T.Fatalf("%s reads %s (%s), want %g", id, s.State, s.Evidence, want)
	}
}

// scripted plays a bridge that answers each read with what answer makes of the key.
func scripted(t *testing.T, yaml string, answer func(key string) []string, test func(h *rigtest.House)) {
	rigtest.RunStopped(t, yaml, func(_ *testing.T, h *rigtest.House) {
		h.House.Close()
		h.Pass(time.Second) // for the simulated bridge's last messages
		h.Bus.Listen("zigbee2mqtt/a/set", func(_ string, payload []byte) {
			if _, key, isRead := strings.Cut(string(payload), `"state_property":`); isRead {
				for _, message := range answer(strings.TrimRight(key, "}")) {
					_ = h.Bus.Send("zigbee2mqtt/a", []byte(message), false)
				}
			}
		})
		h.Up()
		h.Pass(time.Minute)
		test(h)
	})
}

func TestEveryWayOfCountingACoverVerifiesOnlyTheTruth(t *testing.T) {
	for name, settings := range map[string]zigbeesim.Settings{
		"standard": {}, "reversed": {Invert: true}, "invert_cover": {InvertCover: true}, "both": {Invert: true, InvertCover: true},
		"analog": {Analog: true}, "battery": {Battery: true, Invert: true},
	} {
		for _, options := range []zigbeesim.Options{{}, {AttributeOutput: true}} {
			t.Run(name, func(t *testing.T) {
				run(t, cover, options, settings, func(m *mesh) {
					m.Write("a position=30", devices.Verified)
					m.truly("a", "position=30")
					m.Write("a position=100", devices.Verified)
					m.bodies["a"].SetFault(simulators.Stuck, true)
					m.Write("a position=0", devices.Failed)
				})
			})
		}
	}
}

func TestNothingVerifiesWhileTheBridgeDisagrees(t *testing.T) {
	scripted(t, cover, func(key string) []string {
		return []string{`{"position":100,` + key + `:{"currentPositionLiftPercentage":100}}`}
	}, func(h *rigtest.House) { h.Write("a position=0", devices.Unknown) })
	scripted(t, plug, func(key string) []string {
		return []string{`{"state":"ON"}`, `{"state":"ON",` + key + `:{"onOff":0}}`}
	}, func(h *rigtest.House) { h.Write("a on=false", devices.Unknown) })
	run(t, strings.Replace(cover, "topic: a", "topic: a, invert: true", 1), zigbeesim.Options{}, zigbeesim.Settings{}, func(m *mesh) {
		m.Write("a position=30", devices.Unknown)
	})
}

func TestAMeterIsReadInTheBridgesWatts(t *testing.T) {
	for _, settings := range []zigbeesim.Settings{{Sensor: "power", ShiftsDivisor: true}, {Sensor: "power", Analog: true}} {
		run(t, meter, zigbeesim.Options{}, settings, func(m *mesh) {
			for _, watts := range []float64{184, 1840, 0, 41.5} {
				m.bodies["a"].Press(devices.State{devices.Measured: devices.Number(watts)})
				m.Pass(5 * time.Second)
				m.reads("a", watts)
			}
		})
	}
	scripted(t, meter, func(key string) []string { return []string{`{"power":41,` + key + `:{"activePower":410}}`} }, func(h *rigtest.House) {
		if status, _ := h.Hub.Engine.Read(h.T.Context(), rigtest.Owner, "a"); status.Evidence.Verifies() {
			t.Errorf("a cache that no answer refreshes was taken for %s", status.State)
		}
	})
}

func TestARepeatedCacheIsNoWitness(t *testing.T) {
	const yaml = `devices:
  - {id: a, preset: irrigation_zone, verify: {witness: {device: flow, above: 1}}, driver: {type: zigbee2mqtt, topic: a}}
  - {id: flow, kind: sensor, class: flow, driver: {type: zigbee2mqtt, topic: a}}`
	rigtest.RunStopped(t, yaml, func(_ *testing.T, h *rigtest.House) {
		h.House.Close()
		h.Pass(time.Second)
		bridge := zigbeesim.NewBridge(zigbeesim.Options{}, h.Bus)
		valve, flow := simulators.NewBody(h.Body("a").Device, nil), simulators.NewBody(h.Body("flow").Device, nil)
		defer valve.Close()
		defer flow.Close()
		defer bridge.Add(zigbeesim.Settings{Name: "a"}, valve).Stop()
		defer bridge.Add(zigbeesim.Settings{Name: "a", Sensor: "flow"}, flow).Stop()
		h.Up()
		h.Pass(time.Second)
		time.AfterFunc(time.Second, func() { flow.Press(rigtest.State("value=4")) })
		h.Write("a open=true for=1m", devices.Verified)
		flow.SetFault(simulators.Offline, true)
		h.Must(h.Bus.Send("zigbee2mqtt/a/availability", []byte("online"), true))
		h.Pass(time.Second)
		h.Write("a open=true for=1m", devices.Unknown)
	})
}

func TestOldBridgesGiveLuxUnderAnotherKey(t *testing.T) {
	const yaml = `devices: [{id: a, kind: sensor, class: illuminance, driver: {type: zigbee2mqtt, topic: a}}]`
	run(t, yaml, zigbeesim.Options{}, zigbeesim.Settings{Sensor: "illuminance", RawLux: true}, func(m *mesh) {
		m.bodies["a"].Press(rigtest.State("value=10"))
		m.Pass(time.Second)
		m.reads("a", 10)
	})
}

func TestAReportThatCannotBeReadEndsWhatWasKnown(t *testing.T) {
	const leak = `devices: [{id: a, kind: sensor, class: leak, driver: {type: zigbee2mqtt, topic: a}}]`
	for _, report := range []string{`{"water_leak":"wet"}`, `{"water_leak":null}`, `{"water_le`} {
		run(t, leak, zigbeesim.Options{}, zigbeesim.Settings{Sensor: "water_leak"}, func(m *mesh) {
			m.Pass(time.Minute)
			before := m.status("a").Evidence
			m.Must(m.Bus.Send("zigbee2mqtt/a", []byte(report), false))
			m.Pass(time.Second)
			if after := m.status("a").Evidence; !before.Verifies() || after.Verifies() {
				t.Errorf("the evidence was %s, and after %s is %s", before, report, after)
			}
		})
	}
}

func TestWatchingPublishesNoActionAndRetainsNoKey(t *testing.T) {
	run(t, plug, zigbeesim.Options{}, zigbeesim.Settings{StateAction: true}, func(m *mesh) {
		m.Pass(time.Hour)
		m.bodies["a"].Press(rigtest.State("on=true"))
		if m.Pass(time.Hour); m.count(`"read"`) != 0 || !m.status("a").State[devices.On].Bool() {
			t.Errorf("after %d reads it is %s", m.count(`"read"`), m.status("a").State)
		}
		m.Write("a on=false", devices.Verified)
	})
	run(t, plug, zigbeesim.Options{AttributeOutput: true}, zigbeesim.Settings{Retain: true}, func(m *mesh) {
		m.Pass(10*time.Minute + 30*time.Second)
		var keys atomic.Int32
		m.Bus.Subscribe("zigbee2mqtt/a/+", func(message drivers.Message) {
			keys.Add(int32(strings.Count(message.Topic, "action_")))
		})
		if m.Pass(time.Second); keys.Load() != 0 || m.count(`"read"`) < 10 {
			t.Errorf("%d reads left %d retained topics", m.count(`"read"`), keys.Load())
		}
	})
}

func TestEachModelStartsAndIsShutWhateverItsTimer(t *testing.T) {
	for name, c := range map[string]struct {
		settings zigbeesim.Settings
		outcome  devices.Outcome
		timer    bool
		mostOns  int
	}{
		"countdown":        {zigbeesim.Settings{Countdown: true}, devices.Verified, true, 1},
		"throws":           {zigbeesim.Settings{Vendor: true, NoEcho: true, NoCache: true}, devices.Verified, false, 1},
		"ignores timed on": {zigbeesim.Settings{IgnoresTimedOn: true, NoOnTime: true}, devices.Verified, false, 2},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, valve, zigbeesim.Options{}, c.settings, func(m *mesh) {
				m.Pass(time.Second)
				m.Write("a open=true for=1m", c.outcome)
				m.Pass(50 * time.Second)
				m.truly("a", "open=true")
				if left := m.bodies["a"].TimerLeft(); (left > 0) != c.timer || left > 11*time.Second || m.count(`"ON"`) > c.mostOns {
					t.Errorf("its timer has %s left after %d starts", left, m.count(`"ON"`))
				}
				m.Pass(11 * time.Second)
				m.truly("a", "open=false")
			})
		})
	}
}

func TestAModelWithoutATimerIsKnownAsSuchAlsoAfterAReload(t *testing.T) {
	run(t, valve, zigbeesim.Options{}, zigbeesim.Settings{Vendor: true}, func(m *mesh) {
		m.Pass(time.Second)
		m.Must(m.Hub.Reload(m.Config(valve)))
		if m.status("a").Traits.Timer {
			t.Error("it is said to have a timer")
		}
	})
}

func TestAnIgnoredTimedStartIsFollowedByAPlainOneNextTime(t *testing.T) {
	const limited = `devices: [{id: a, kind: switch, safety: {max_on: 1m}, driver: {type: zigbee2mqtt, topic: a}}]`
	run(t, limited, zigbeesim.Options{}, zigbeesim.Settings{IgnoresTimedOn: true}, func(m *mesh) {
		m.Write("a on=true", devices.Failed)
		m.Pass(time.Minute)
		m.Write("a on=true", devices.Verified)
	})
}

func TestABatteryDeviceIsWaitedForAndSeldomRead(t *testing.T) {
	run(t, valve, zigbeesim.Options{}, zigbeesim.Settings{Battery: true}, func(m *mesh) {
		m.Pass(24 * time.Hour)
		if reads := m.count(`"read"`); reads > 30 || !m.status("a").Available {
			t.Fatalf("%d reads in a day; available: %t", reads, m.status("a").Available)
		}
		m.Write("a open=true for=1m", devices.Verified)
		m.Write("a open=false", devices.Verified)
		m.bodies["a"].Press(rigtest.State("open=true"))
		if m.Pass(10 * time.Second); !m.status("a").State[devices.Open].Bool() {
			t.Error("an opening by hand was not seen")
		}
	})
}

func TestFansAndSirensAreSpokenToInTheirOwnKeys(t *testing.T) {
	const fan = `devices: [{id: a, kind: fan, properties: [speed], driver: {type: zigbee2mqtt, topic: a}}]`
	run(t, fan, zigbeesim.Options{}, zigbeesim.Settings{FanModes: true}, func(m *mesh) {
		m.Pass(time.Second)
		m.Write("a speed=50", devices.Verified)
		m.truly("a", "on=true speed=67")
		m.Write("a on=false", devices.Verified)
		m.bodies["a"].SetFault(simulators.Stuck, true)
		m.Write("a speed=100", devices.Failed)
	})
	run(t, plug, zigbeesim.Options{}, zigbeesim.Settings{Siren: true, NoEcho: true, NoCache: true}, func(m *mesh) {
		m.Pass(time.Second)
		m.Write("a on=true", devices.Verified)
		m.truly("a", "on=true")
	})
}

func TestACoverThatPassesItsTargetIsNotVerified(t *testing.T) {
	run(t, cover, zigbeesim.Options{}, zigbeesim.Settings{}, func(m *mesh) {
		m.Pass(time.Minute)
		body := m.bodies["a"]
		body.SetTravel(20 * time.Second)
		body.Apply(rigtest.State("position=100"))
		m.Pass(6 * time.Second)
		body.SetFault(simulators.Deaf, true)
		m.Write("a position=30", devices.Failed)
	})
}

func TestAnAnswerThatTheBridgeTakesForSomethingElseIsNoState(t *testing.T) {
	const list = `[{"friendly_name":"a","ieee_address":"0x1","definition":{"exposes":[{"property":"state","access":7}]}}]`
	scripted(t, plug, func(key string) []string {
		return []string{`{"device_enabled":"OFF"}`, `{"device_enabled":"OFF",` + key + `:{"onOff":0}}`}
	}, func(h *rigtest.House) {
		h.Must(h.Bus.Send("zigbee2mqtt/bridge/devices", []byte(list), true))
		h.Pass(time.Second)
		h.Write("a on=false", devices.Unknown)
	})
}
