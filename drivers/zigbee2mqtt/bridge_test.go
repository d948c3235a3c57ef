package zigbee2mqtt_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
	"readback/simulators/zigbeesim"
)

// mesh is a house on a bridge whose settings the config does not know.
type mesh struct {
	*rigtest.House
	bridge *zigbeesim.Bridge
	bodies map[string]*simulators.Body

	mu   sync.Mutex
	sent []string
}

// run gives each device of the config the same settings, under its id as its name.
func run(t *testing.T, yaml string, options zigbeesim.Options, settings zigbeesim.Settings, test func(m *mesh)) {
	t.Helper()
	rigtest.RunStopped(t, yaml, func(t *testing.T, h *rigtest.House) {
		h.House.Close()
		h.Pass(time.Second)
		m := &mesh{House: h, bridge: zigbeesim.NewBridge(options, h.Bus), bodies: map[string]*simulators.Body{}}
		for _, u := range h.Options.Config.House.Units {
			body := simulators.NewBody(u.Device, nil)
			m.bodies[u.Device.ID], settings.Name = body, u.Device.ID
			defer body.Close()
			defer m.bridge.Add(settings, body).Stop()
		}
		h.Bus.Subscribe("zigbee2mqtt/+/set", func(message drivers.Message) {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.sent = append(m.sent, message.Topic+" "+string(message.Payload))
		})
		h.Pass(10 * time.Millisecond)
		h.Up()
		test(m)
	})
}

func (m *mesh) count(part string) (n int) {
	m.Pass(0)
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, message := range m.sent {
		n += min(strings.Count(message, part), 1)
	}
	return n
}

func (m *mesh) truly(id, want string) {
	m.T.Helper()
	if body := m.bodies[id]; !body.Device.Matches(rigtest.State(want), body.Truth()) {
		m.T.Fatalf("%s is truly %s, want %s", id, body.Truth(), want)
	}
}

func (m *mesh) status(id string) devices.Status {
	for _, s := range m.Hub.Engine.Devices(rigtest.Owner) {
		if s.ID == id {
			return s
		}
	}
	return devices.Status{}
}

const (
	plug  = `devices: [{id: a, kind: switch, driver: {type: zigbee2mqtt, topic: a}}]`
	valve = `devices: [{id: a, preset: irrigation_zone, driver: {type: zigbee2mqtt, topic: a}}]`
)

func TestEachSettingOfTheBridgeGetsTheEvidenceItAllows(t *testing.T) {
	for name, c := range map[string]struct {
		options        zigbeesim.Options
		settings       zigbeesim.Settings
		healthy, stuck devices.Outcome
	}{
		"as it ships":      {healthy: devices.Verified, stuck: devices.Failed},
		"attribute output": {options: zigbeesim.Options{AttributeOutput: true}, healthy: devices.Verified, stuck: devices.Failed},
		"prepared":         {settings: zigbeesim.Settings{NoEcho: true, NoCache: true}, healthy: devices.Verified, stuck: devices.Failed},
		"cached only":      {settings: zigbeesim.Settings{NoEcho: true}, healthy: devices.Unknown, stuck: devices.Unknown},
		"vendor":           {settings: zigbeesim.Settings{Vendor: true}, healthy: devices.Unknown, stuck: devices.Unknown},
		"prepared vendor":  {settings: zigbeesim.Settings{Vendor: true, NoEcho: true, NoCache: true}, healthy: devices.Verified, stuck: devices.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, plug, c.options, c.settings, func(m *mesh) {
				m.Write("a on=true", c.healthy)
				m.truly("a", "on=true")
				m.bodies["a"].SetFault(simulators.Stuck, true)
				m.Write("a on=false", c.stuck)
			})
		})
	}
}

func TestTenfoldTimerIsOvertakenByTheGatewayAndReported(t *testing.T) {
	run(t, valve, zigbeesim.Options{}, zigbeesim.Settings{Tenfold: true}, func(m *mesh) {
		m.Write("a open=true for=11s", devices.Verified)
		if left := m.bodies["a"].TimerLeft(); left < 100*time.Second {
			t.Fatalf("the valve's own timer has %s left, so this is not the fault", left)
		}
		m.Pass(11*time.Second + 100*time.Millisecond)
		m.truly("a", "open=false")

		m.Write("a open=true for=5m", devices.Verified)
		m.Pass(time.Minute)
		m.Alerts("timer/a")
		if starts := m.count(`"ON"`); starts != 2 {
			t.Errorf("%d starts were sent for two requests", starts)
		}
	})
}

func TestTheTimerShutsWithTheGatewayDeadAlsoAfterAReboot(t *testing.T) {
	run(t, valve, zigbeesim.Options{}, zigbeesim.Settings{}, func(m *mesh) {
		m.Write("a open=true for=2m", devices.Verified)
		m.Pass(30 * time.Second)
		m.bodies["a"].SetFault(simulators.Reboot, true)
		m.Pass(30 * time.Second)
		m.Alerts()
		m.Must(m.Kill())
		m.Pass(58 * time.Second)
		m.truly("a", "open=true")
		m.Pass(3 * time.Second)
		m.truly("a", "open=false")
	})
}

func TestATimerThatCannotBeReadIsSentOnceAndNotCounted(t *testing.T) {
	run(t, valve, zigbeesim.Options{}, zigbeesim.Settings{NoOnTime: true}, func(m *mesh) {
		m.Write("a open=true for=2m", devices.Verified)
		m.Pass(time.Minute)
		if m.Alerts("timer/a"); m.count(`"ON"`) != 1 {
			t.Errorf("%d starts were sent", m.count(`"ON"`))
		}
	})
}

func TestAGroupIsUsedOnlyWhereItMatchesExactly(t *testing.T) {
	yaml := "devices:\n"
	for _, id := range []string{"a", "b", "c", "d"} {
		yaml += fmt.Sprintf("  - {id: %s, kind: light, driver: {type: zigbee2mqtt, topic: %[1]s}}\n", id)
	}
	run(t, yaml, zigbeesim.Options{Groups: map[string][]string{"abc": {"a", "b", "c"}, "ab": {"a", "b"}}}, zigbeesim.Settings{}, func(m *mesh) {
		write := func(set, want string, ids ...string) {
			t.Helper()
			receipts, err := m.Hub.Engine.WriteGroup(context.Background(), rigtest.Owner, devices.Group{Devices: ids}, devices.Request{Set: rigtest.State(set)})
			m.Must(err)
			var outcomes []string
			for _, r := range receipts {
				outcomes = append(outcomes, string(r.Outcome))
			}
			if got := strings.Join(outcomes, " "); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}
		write("on=true", "verified verified", "a", "c")
		m.truly("b", "on=false")
		m.bodies["c"].SetFault(simulators.Stuck, true)
		m.bodies["b"].Press(rigtest.State("on=true"))
		write("on=false", "verified verified failed verified", "a", "b", "c", "d")
		for part, want := range map[string]int{"/abc/": 1, "/ab/": 0, `/a/set {"state":"OFF"}`: 0, `/d/set {"state":"OFF"}`: 1} {
			if got := m.count(part); got != want {
				t.Errorf("%d messages with %s, want %d", got, part, want)
			}
		}
		if m.count(`/c/set {"state":"OFF"}`) == 0 {
			t.Error("the member that missed the broadcast was not told by itself")
		}
	})
}

func TestReadsArePacedAndDeadDevicesDoNotHoldUpAWrite(t *testing.T) {
	yaml := "devices:\n"
	for i := range 60 {
		yaml += fmt.Sprintf("  - {id: d%d, kind: switch, driver: {type: zigbee2mqtt, topic: d%[1]d}}\n", i)
	}
	run(t, yaml, zigbeesim.Options{}, zigbeesim.Settings{}, func(m *mesh) {
		for id, body := range m.bodies {
			body.SetFault(simulators.Mute, id != "d0")
		}
		before, began := m.count(`"read"`), time.Now()
		m.Hub.Engine.Refresh()
		if m.Pass(50 * time.Millisecond); m.count(`"read"`)-before > 5 {
			t.Errorf("%d reads went out at once", m.count(`"read"`)-before)
		}
		if m.Write("d0 on=true", devices.Verified); time.Since(began) > 100*time.Millisecond {
			t.Errorf("the write took until %s", time.Since(began))
		}
	})
}

func TestAReplayedCacheIsNoSignOfLife(t *testing.T) {
	const leak = `devices: [{id: a, kind: sensor, class: leak, driver: {type: zigbee2mqtt, topic: a}}]`
	run(t, leak, zigbeesim.Options{}, zigbeesim.Settings{Sensor: "water_leak"}, func(m *mesh) {
		m.Pass(time.Minute)
		heard := m.status("a").Time
		m.bridge.Restart()
		if m.Pass(time.Second); heard.IsZero() || !m.status("a").Time.Equal(heard) {
			t.Fatalf("last heard at %s, and after the replay at %s", heard, m.status("a").Time)
		}
		m.bodies["a"].Press(rigtest.State("value=true"))
		if m.Pass(0); !m.status("a").State[devices.Measured].Bool() {
			t.Fatal("a leak just after the restart was not believed")
		}
	})
}

func TestAWallSwitchIsSeenAndAnIdleDeviceIsLeftInPeace(t *testing.T) {
	const lamp = `devices: [{id: a, kind: light, properties: [brightness, color_temp, color], driver: {type: zigbee2mqtt, topic: a}}]`
	run(t, lamp, zigbeesim.Options{}, zigbeesim.Settings{}, func(m *mesh) {
		m.bodies["a"].Press(rigtest.State("on=true"))
		if m.Pass(time.Second); len(m.Events("a")) != 1 {
			t.Fatalf("the events are %v", m.Events("a"))
		}
		before := m.count("genOnOff")
		if m.Pass(10 * time.Minute); m.count("genOnOff")-before > 11 {
			t.Errorf("%d reads in ten idle minutes", m.count("genOnOff")-before)
		}
	})
}

func TestPositionsAndWattsAreInTheGatewaysUnits(t *testing.T) {
	run(t, `devices: [{id: a, kind: cover, driver: {type: zigbee2mqtt, topic: a}}]`, zigbeesim.Options{}, zigbeesim.Settings{InvertCover: true}, func(m *mesh) {
		m.Write("a position=30", devices.Verified)
		m.truly("a", "position=30")
	})
	for _, scale := range []float64{1, 0.1, 0.01} {

		run(t, meter, zigbeesim.Options{}, zigbeesim.Settings{Sensor: "power", Scale: scale}, func(m *mesh) {
			m.bodies["a"].Press(rigtest.State("value=41"))
			if m.Pass(time.Second); m.status("a").State[devices.Measured] != devices.Number(41) {
				t.Errorf("in steps of %g W it reads %s", scale, m.status("a").State)
			}
		})
	}
}

func TestAJammedLockVerifiesNeitherWay(t *testing.T) {
	rigtest.RunStopped(t, `devices: [{id: a, kind: lock, driver: {type: zigbee2mqtt, topic: a}}]`, func(t *testing.T, h *rigtest.House) {
		h.House.Close()
		h.Bus.Listen("zigbee2mqtt/a/set", func(_ string, payload []byte) {
			if _, key, isRead := strings.Cut(string(payload), `"state_property":`); isRead {
				_ = h.Bus.Send("zigbee2mqtt/a", []byte(`{"state":"UNLOCK",`+strings.TrimRight(key, "}")+`:{"lockState":0}}`), false)
			}
		})
		h.Up()
		h.Write("a locked=true", devices.Failed)
		h.Write("a locked=false", devices.Unknown)
	})
}
