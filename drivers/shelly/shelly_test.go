package shelly_test

import (
	"bytes"
	"testing"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/shelly"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
	"readback/simulators/shellysim"
)

const pump = `devices: [{id: a, preset: pump, driver: {type: shelly, topic: shellyplus1-0a1b2c}}]`

func TestTheGenerationFollowsFromTheTopic(t *testing.T) {
	for topic, want := range map[string]int{
		"shellyplus1pm-0a1b2c": 2, "shelly1pmg3-0a1b2c3d4e5f": 2, "shellies/shellypro4pm-0a1b2c": 2, "home/pump": 2, "pump": 2,
		"shelly1-0A1B2C": 1, "shellies/shellyplug-s-0A1B2C": 1, "ShellyBulbDuo-0A1B2C": 1, "shellies/pump": 1,
	} {
		if got := (shelly.Config{Topic: topic}).WithDefaults(devices.Device{Kind: devices.Switch}).Gen; got != want {
			t.Errorf("%s is taken for generation %d, want %d", topic, got, want)
		}
	}
}

func TestTheTimerShutsWithTheGatewayDeadAlsoAfterAReboot(t *testing.T) {
	rigtest.Run(t, pump, func(t *testing.T, h *rigtest.House) {
		h.Write("a on=true for=2m", devices.Verified)
		h.Pass(30 * time.Second)
		h.Body("a").SetFault(simulators.Reboot, true)
		h.Pass(30 * time.Second)
		h.Alerts()
		h.Must(h.Kill())
		h.Pass(58 * time.Second)
		h.Truly("a on=true")
		h.Pass(3 * time.Second)
		h.Truly("a on=false")
	})
}

func TestAStopLeavesNoTimerThatCouldFlipItOn(t *testing.T) {
	rigtest.Run(t, pump, func(t *testing.T, h *rigtest.House) {
		h.Write("a on=true for=1m", devices.Verified)
		h.Write("a on=false", devices.Verified)
		if h.Pass(2 * time.Hour); h.Body("a").Starts() != 1 {
			t.Fatalf("it started %d times", h.Body("a").Starts())
		}
	})
}

func TestRearmingIsUndoneIfTheDeviceWentOffMeanwhile(t *testing.T) {
	rigtest.Run(t, pump, func(t *testing.T, h *rigtest.House) {
		h.Write("a on=true for=10m", devices.Verified)
		h.Bus.Tamper(func(m drivers.Message) []time.Duration {
			if bytes.Contains(m.Payload, []byte("toggle_after")) {
				return []time.Duration{500 * time.Millisecond}
			}
			return []time.Duration{0}
		})
		h.Body("a").SetFault(simulators.Reboot, true)
		h.Pass(200 * time.Millisecond)
		h.Body("a").Press(rigtest.State("on=false"))
		if h.Pass(time.Second); h.Body("a").Starts() != 2 {
			t.Fatal("the timer's command did not land after the stop, so this is not the race")
		}
		h.Truly("a on=false")
	})
}

func TestAnotherDevicesAnswerDoesNotVerify(t *testing.T) {
	rigtest.RunStopped(t, pump, func(t *testing.T, h *rigtest.House) {
		h.House.Close()
		other := simulators.NewBody(h.Body("a").Device, nil)
		defer other.Close()
		defer shellysim.Start(shellysim.Settings{Prefix: "shellyplus1-0a1b2c", ID: "shellyplus1-ffffff", Component: "switch"}, other, h.Bus).Stop()
		h.Up()
		h.Write("a on=true for=1m", devices.Unknown)
	})
}

func TestAnUncalibratedCoverVerifiesItsEndsOnly(t *testing.T) {
	rigtest.RunStopped(t, `devices: [{id: a, kind: cover, driver: {type: shelly, topic: a}}]`, func(t *testing.T, h *rigtest.House) {
		h.House.Close()
		body := simulators.NewBody(h.Body("a").Device, nil)
		defer body.Close()
		defer shellysim.Start(shellysim.Settings{Prefix: "a", Component: "cover", Uncalibrated: true}, body, h.Bus).Stop()
		h.Up()
		h.Write("a position=100", devices.Verified)
		h.Write("a position=40", devices.Failed)
		if at := body.Truth()[devices.Position]; at != devices.Number(100) {
			t.Fatalf("it is truly at %s", at)
		}
	})
}

func TestAMeterOfAnyFamilyWitnessesARelay(t *testing.T) {
	for _, meter := range []string{"{type: shelly, topic: a}", "{type: shelly, topic: b, gen: 1}", "{type: zigbee2mqtt, topic: b}", "{type: tasmota, topic: b}",
		"{type: mqtt, state_topic: b, read: {topic: b/get}}"} {
		rigtest.Run(t, `devices:
  - {id: a, preset: pump, driver: {type: shelly, topic: a}, verify: {witness: {device: watts, above: 20}}}
  - {id: watts, kind: sensor, class: power, driver: `+meter+`}`, func(t *testing.T, h *rigtest.House) {
			if r := h.Write("a on=true for=10m", devices.Verified); r.Evidence != devices.Witnessed {
				t.Errorf("%s: the evidence is %s", meter, r.Evidence)
			}
			h.Body("a").SetFault(simulators.Jammed, true)
			h.Write("a on=false", devices.Failed)
			h.Truly("a on=true")
		})
	}
}

func TestA3EMCountsItsTotalInWattHours(t *testing.T) {
	rigtest.Run(t, `devices: [{id: a, kind: sensor, class: power, driver: {type: shelly, topic: shellyem3-0A1B2C, component: emeter}}]`, func(t *testing.T, h *rigtest.House) {
		h.Body("a").Press(rigtest.State("value=0 total=12.5"))
		h.Pass(10 * time.Second)
		if s, _ := h.Hub.Engine.Device(rigtest.Owner, "a"); s.State[devices.Total] != devices.Number(12.5) {
			t.Fatalf("it reads %s", s.State)
		}
	})
}

func TestASleepersUnreadableReportEndsWhatWasKnown(t *testing.T) {
	rigtest.Run(t, `devices: [{id: a, kind: sensor, class: leak, driver: {type: shelly, topic: a, component: flood, sleepy: true}}]`, func(t *testing.T, h *rigtest.House) {
		for _, c := range []struct {
			alarm string
			known bool
		}{{"false", true}, {"null", false}} {
			h.Must(h.Bus.Send("a/events/rpc", []byte(`{"method":"NotifyStatus","params":{"flood:0":{"alarm":`+c.alarm+`}}}`), false))
			h.Pass(time.Millisecond)
			if s, _ := h.Hub.Engine.Device(rigtest.Owner, "a"); s.Evidence.Verifies() != c.known {
				t.Errorf("after alarm %s it is %s", c.alarm, s.Evidence)
			}
		}
	})
}
