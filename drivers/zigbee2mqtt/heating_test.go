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

const radiator = `devices: [{id: a, kind: thermostat, properties: [mode, temperature], driver: {type: zigbee2mqtt, topic: a}}]`

func TestOnlyAThermostatsOwnWordVerifies(t *testing.T) {
	for name, c := range map[string]struct {
		options        zigbeesim.Options
		settings       zigbeesim.Settings
		healthy, stuck devices.Outcome
	}{
		"as it ships":      {healthy: devices.Verified, stuck: devices.Failed},
		"asleep":           {settings: zigbeesim.Settings{Battery: true}, healthy: devices.Verified, stuck: devices.Failed},
		"attribute output": {options: zigbeesim.Options{AttributeOutput: true}, healthy: devices.Verified, stuck: devices.Failed},
		"prepared":         {settings: zigbeesim.Settings{NoEcho: true, NoCache: true}, healthy: devices.Verified, stuck: devices.Failed},
		"cached only":      {settings: zigbeesim.Settings{NoEcho: true}, healthy: devices.Unknown, stuck: devices.Unknown},
		"datapoints":       {settings: zigbeesim.Settings{Vendor: true, Battery: true}, healthy: devices.Unknown, stuck: devices.Unknown},
		"prepared datapoints": {
			settings: zigbeesim.Settings{Vendor: true, Battery: true, NoEcho: true, NoCache: true}, healthy: devices.Verified, stuck: devices.Unknown,
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, radiator, c.options, c.settings, func(m *mesh) {
				for _, set := range []string{"target=21.5", "mode=auto", "mode=heat target=19"} {
					m.Write("a "+set, c.healthy)
					m.Pass(10 * time.Minute)
					m.truly("a", set)
				}
				m.bodies["a"].SetFault(simulators.Stuck, true)
				m.Write("a target=19.5", c.stuck)
				m.Write("a mode=off", c.stuck)
			})
		})
	}
}

func TestARadiatorValveSleepsWhileItsRoomWarms(t *testing.T) {
	run(t, radiator, zigbeesim.Options{}, zigbeesim.Settings{Battery: true}, func(m *mesh) {
		m.Write("a target=25", devices.Verified)
		if sent := m.count(`"occupied_heating_setpoint"`); sent != 1 {
			t.Errorf("the setpoint was sent %d times", sent)
		}
		m.Pass(2 * time.Minute)
		before := m.count(`"read"`)
		m.Pass(150 * time.Minute)
		if reads := m.count(`"read"`) - before; reads > 3 {
			t.Errorf("it was asked %d times in two and a half hours", reads)
		}
		room := m.bodies["a"].Truth()[devices.Temperature]
		if s := m.status("a"); room.Number() < 22 || s.State[devices.Temperature] != room || s.Evidence != devices.Reported {
			t.Errorf("the room has %s, and reads %s, %s", room, s.State, s.Evidence)
		}
		m.bodies["a"].Press(rigtest.State("target=17"))
		m.Pass(20 * time.Second)
		if s := m.status("a"); s.State[devices.Target] != devices.Number(17) {
			t.Errorf("its dial was turned to 17, and it reads %s", s.State)
		}
	})
}

func TestAPreparedValveIsLeftToReport(t *testing.T) {
	run(t, radiator, zigbeesim.Options{}, zigbeesim.Settings{Battery: true, NoEcho: true, NoCache: true}, func(m *mesh) {
		m.Write("a target=25", devices.Verified)
		m.Pass(2 * time.Minute)
		var asked atomic.Int32
		m.Bus.Subscribe("zigbee2mqtt/a/get", func(drivers.Message) { asked.Add(1) })
		m.Pass(50 * time.Minute)
		if s := m.status("a"); asked.Load() > 0 || s.State[devices.Temperature] != m.bodies["a"].Truth()[devices.Temperature] {
			t.Errorf("it was asked %d times, and reads %s", asked.Load(), s.State)
		}
	})
}

func TestABoostOfASleepingValvePutsBackWhatItTrulyHad(t *testing.T) {
	run(t, radiator, zigbeesim.Options{}, zigbeesim.Settings{Battery: true}, func(m *mesh) {
		m.Pass(10 * time.Minute)
		m.bodies["a"].SetFault(simulators.Mute, true)
		m.bodies["a"].Press(rigtest.State("target=16.5"))
		m.bodies["a"].SetFault(simulators.Mute, false)
		m.Write("a target=23 for=1h", devices.Verified)
		m.Pass(59 * time.Minute)
		m.truly("a", "target=23")
		m.Pass(2 * time.Minute)
		m.truly("a", "target=16.5")
		m.Alerts()
	})
}

func TestAValveThatGivesNoEvidenceGetsNoBoostAndShowsNoEcho(t *testing.T) {
	run(t, radiator, zigbeesim.Options{}, zigbeesim.Settings{Vendor: true, Battery: true}, func(m *mesh) {
		m.bodies["a"].SetFault(simulators.Stuck, true)
		m.Write("a target=23", devices.Unknown)
		m.bodies["a"].Press(rigtest.State("temperature=15"))
		m.Pass(10 * time.Minute)
		if s := m.status("a"); s.Evidence.Verifies() && s.State[devices.Target] == devices.Number(23) {
			t.Errorf("it reads %s, %s", s.State, s.Evidence)
		}
		m.Denied("a target=25 for=1h", "fresh_read")
	})
}

func TestWhatAModelIsListedNotToTakeIsNotSent(t *testing.T) {
	const list = `[{"friendly_name":"a","ieee_address":"0x1","definition":{"exposes":[{"type":"climate","features":[
		{"property":"occupied_heating_setpoint","access":7,"value_min":7,"value_max":30,"value_step":1},
		{"property":"occupied_cooling_setpoint","access":7},
		{"property":"system_mode","access":7,"values":["off","heat","cool"]}]}]}}]`
	run(t, radiator, zigbeesim.Options{}, zigbeesim.Settings{}, func(m *mesh) {
		m.Must(m.Bus.Send("zigbee2mqtt/bridge/devices", []byte(list), true))
		m.Write("a mode=cool", devices.Verified)
		for set, why := range map[string]string{
			"mode=heat target=31": "from 7 to 30", "mode=heat target=20.5": "step: 1", "mode=auto": "no mode auto", "target=24": "heating setpoint",
		} {
			if r := m.Write("a "+set, devices.Unknown); r.Sent || !strings.Contains(r.Reason, why) {
				t.Errorf("%s: sent %t: %s", set, r.Sent, r.Reason)
			}
		}
		m.truly("a", "mode=cool target=18")
	})
}

func TestAThermostatsEntryNarrowsWhatItOffers(t *testing.T) {
	const narrow = `devices: [{id: a, kind: thermostat, step: 1, driver: {type: zigbee2mqtt, topic: a, range: [5, 30], modes: [off, heat]}}]`
	run(t, narrow, zigbeesim.Options{}, zigbeesim.Settings{}, func(m *mesh) {
		m.Write("a target=20.6 mode=off", devices.Verified)
		m.truly("a", "target=21 mode=off")
		for _, request := range []string{"a target=31", "a mode=cool"} {
			if _, err := m.Hub.Engine.Write(t.Context(), rigtest.Owner, rigtest.Request(request)); err == nil {
				t.Errorf("%s was taken", request)
			}
		}
	})
}

func TestAPreparedDatapointValveIsBoostedFromItsLastReport(t *testing.T) {
	const reporting = `devices: [{id: a, kind: thermostat, driver: {type: zigbee2mqtt, topic: a, read: reports}}]`
	run(t, reporting, zigbeesim.Options{}, zigbeesim.Settings{Vendor: true, Battery: true, NoEcho: true, NoCache: true}, func(m *mesh) {
		m.bodies["a"].Press(rigtest.State("target=16.5"))
		m.Pass(10 * time.Minute)
		m.Write("a target=23 for=1h", devices.Verified)
		m.Pass(61 * time.Minute)
		m.truly("a", "target=16.5")
		m.Alerts()
	})
}
