package mqtt_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/internal/catalog"
	"readback/internal/config"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

func TestWithoutAReadOnlyALiveReportVerifies(t *testing.T) {
	rigtest.Run(t, `devices: [{id: a, kind: switch, driver: {type: mqtt, command_topic: a/command, state_topic: a/state}}]`, func(t *testing.T, h *rigtest.House) {
		h.Write("a on=true", devices.Verified)
		h.Write("a on=true", devices.Unknown) // ESPHome says nothing of a command that changes nothing
		h.Body("a").SetFault(simulators.Deaf, true)
		h.Body("a").SetFault(simulators.Mute, true)
		h.Body("a").Press(rigtest.State("on=false"))
		h.Crash()
		h.Write("a on=true", devices.Unknown) // the retained state says ON
		h.Truly("a on=false")
	})
}

func TestOneWayDevicesWorkAndAreNeverVerified(t *testing.T) {
	for _, rest := range []string{"", ", state_topic: a/state, echo: true"} {
		rigtest.Run(t, `devices: [{id: a, kind: switch, driver: {type: mqtt, command_topic: a/command`+rest+`}}]`, func(t *testing.T, h *rigtest.House) {
			h.Write("a on=true", devices.Unknown)
			h.Truly("a on=true")
			if events := h.Events("a"); len(events) > 0 {
				t.Errorf("there are events: %v", events)
			}
		})
	}
}

func TestTheFirmwaresTimerShutsWithTheGatewayDead(t *testing.T) {
	rigtest.Run(t, `devices: [{id: a, preset: irrigation_zone, driver: {type: mqtt, command_topic: a/set, state_topic: a, key: valve, path: valve,
  timer: {command_topic: a/set, key: seconds, state_topic: a, path: left}}}]`, func(t *testing.T, h *rigtest.House) {
		h.Write("a open=true for=1m", devices.Verified)
		h.Pass(30 * time.Second)
		h.Alerts()
		h.Must(h.Kill())
		h.Pass(31 * time.Second)
		h.Truly("a open=false")
	})
}

func TestCoversAreVerifiedOnceTheyHaveArrived(t *testing.T) {
	for _, driver := range []string{
		"command_topic: a/set, state_topic: a, motion: {state_topic: m}", "command_topic: a/set, state_topic: a, values: {0: CLOSE, 100: OPEN}, states: {0: closed, 100: open}",
	} {
		rigtest.Run(t, "devices: [{id: a, kind: cover, driver: {type: mqtt, "+driver+"}}]", func(t *testing.T, h *rigtest.House) {
			h.Write("a position=100", devices.Verified)
			h.Truly("a position=100")
		})
	}
}

// recorder is a bus that notes what is sent.
type recorder struct {
	drivers.Bus
	sent []string
}

func (r *recorder) Publish(_ context.Context, topic string, payload []byte) error {
	r.sent = append(r.sent, topic+" "+string(payload))
	return nil
}

func parse(device string) (*config.Config, error) {
	return config.Parse("gateway.yaml", []byte("devices: [{id: a, "+device+"}]"), config.Options{})
}

func TestWhatGoesOnTheWire(t *testing.T) {
	for _, c := range []struct{ device, set, want string }{
		{`kind: light, properties: [color_temp], driver: {type: mqtt, command_topic: c, key: state, properties: {brightness: {range: [0, 255]}}}`,
			"on=true brightness=40 color_temp=4000", `c {"brightness":102,"color_temp":250,"state":"ON"}`},
		{`kind: light, properties: [color], driver: {type: mqtt, command_topic: c, key: state}`, "on=true color=#ff8000", `c {"color":{"r":255,"g":128,"b":0},"state":"ON"}`},
		{`kind: fan, driver: {type: mqtt, command_topic: c, properties: {speed: {command_topic: s, range: [0, 1]}}}`, "on=true speed=25", "s 0.25, c ON"},
		{`kind: switch, driver: {type: mqtt, command_topic: c, key: a.b, values: {true: 1, false: "00"}}`, "on=false", `c {"a":{"b":"00"}}`},
		{`kind: cover, driver: {type: mqtt, command_topic: c, range: [255, 0]}`, "position=100", "c 0"},
		{`kind: cover, driver: {type: mqtt, command_topic: c, values: {0: CLOSE, 100: OPEN}}`, "position=40", ""},
	} {
		cfg, err := parse(c.device)
		if err != nil {
			t.Fatal(err)
		}
		bus, u := &recorder{}, cfg.House.Units[0]
		driver, _ := (&catalog.Env{Bus: bus}).Open(u.Device, u.Wiring)
		err = driver.Write(t.Context(), devices.Command{Set: rigtest.State(c.set)})
		if got := strings.Join(bus.sent, ", "); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s: sent %q with error %v, want %q", c.set, got, err, c.want)
		}
	}
}

func TestConfigsThatCouldLieOrMoveAreRefused(t *testing.T) {
	for device, want := range map[string]string{
		`kind: switch, driver: {type: mqtt, command_topic: a, state_topic: a}`:                                "verify itself",
		`kind: switch, driver: {type: mqtt, command_topic: a, values: {true: TOGGLE, false: TOGGLE}}`:         "toggle",
		`kind: switch, driver: {type: mqtt, command_topic: a, state_topic: b, read: {payload: "ON"}}`:         "must not be a command",
		`kind: switch, driver: {type: mqtt, command_topic: a, state_topic: b, read: {topic: b, payload: ON}}`: "verify itself",
		`kind: switch, driver: {type: mqtt, command_topic: "a/#"}`:                                            "must not contain",
		`kind: switch, driver: {type: mqtt, command_topic: a, values: {yes: "1"}}`:                            "listed by value",
		`kind: light, properties: [brightness], driver: {type: mqtt, command_topic: a, state_topic: b}`:       "of its own",
		`kind: sensor, driver: {type: mqtt}`:                                                                  "state_topic is required",
		`preset: pump, driver: {type: mqtt, command_topic: a}`:                                                "unverified: true",
		`preset: feeder, driver: {type: mqtt, state_topic: a}`:                                                "one portion",
	} {
		if _, err := parse(device); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", device, err, want)
		}
	}
}

func TestACopyOfAnAcknowledgementIsNoAnswer(t *testing.T) {
	for _, driver := range []string{"type: mqtt, command_topic: a/set, state_topic: a/state, read: {topic: a/get}", "type: shelly, topic: a, gen: 1"} {
		rigtest.Run(t, "devices: [{id: a, kind: switch, driver: {"+driver+"}}]", func(t *testing.T, h *rigtest.House) {
			h.Body("a").SetFault(simulators.Reverts, true)
			h.Bus.Tamper(func(m drivers.Message) []time.Duration {
				if strings.EqualFold(string(m.Payload), "on") && !strings.HasSuffix(m.Topic, "set") && !strings.HasSuffix(m.Topic, "command") {
					return []time.Duration{0, 0}
				}
				return []time.Duration{0}
			})
			h.Write("a on=true", devices.Failed)
			h.Truly("a on=false")
		})
	}
}
