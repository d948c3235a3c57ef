package esphome_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/config"
	. "readback/internal/lab/rig/rigtest"
	"readback/internal/stophook"
	"readback/simulators"
	"readback/simulators/esphomesim"
)

const (
	node = `type: esphome, host: garden.local, key: "` + key + `"`
	tap  = `{id: tap, kind: valve, safety: {max_on: 10m}, driver: {` + node + `, entity: Tap}}`
)

func house(entries ...string) string { return "devices: [" + strings.Join(entries, ",\n") + "]" }

func says(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q does not say %q", text, want)
	}
}

func status(h *House, id string) devices.Status {
	h.T.Helper()
	s, err := h.Hub.Engine.Read(h.T.Context(), Owner, id)
	h.Must(err)
	return s
}

// withFirmware runs entries on plain firmware that has one entity, which is not what their config says.
func withFirmware(t *testing.T, s esphomesim.Settings, like string, entries []string, test func(h *House, body *simulators.Body)) {
	RunStopped(t, house(), func(_ *testing.T, h *House) {
		body := simulators.NewBody(h.Config(house(like)).House.Units[0].Device, nil)
		defer body.Close()
		s.Address = "garden.local:6053"
		defer h.House.Env.ESPHome.Add(s, body)()
		h.Options.Config = h.Config(house(entries...))
		h.Up()
		test(h, body)
	})
}

func TestACommandThatChangesNothingIsVerifiedUnlessTheNodeIsSilent(t *testing.T) {
	Run(t, house(tap, `{id: lamp, kind: light, driver: {type: esphome, host: hall.local, entity: Lamp}}`), func(t *testing.T, h *House) {
		h.Write("tap open=false", devices.Verified)
		h.Body("tap").SetFault(simulators.Mute, true)
		if r := h.Write("tap open=true", devices.Unknown); r.Sent || h.Body("tap").Starts() > 0 {
			t.Errorf("a start went to a node that does not answer: %+v", r)
		}
		began := time.Now()
		if h.Write("lamp on=true", devices.Verified); time.Since(began) > 0 {
			t.Error("another node had to wait")
		}
		h.Write("tap open=false", devices.Unknown)
		h.Body("tap").Heal()
		h.Pass(time.Minute)
		if h.Body("tap").Starts() > 0 {
			t.Error("the start was sent after the reconnect")
		}
	})
}

func TestAStopGoesToANodeThatDoesNotAnswer(t *testing.T) {
	main := `{id: main, preset: main_shutoff, driver: {` + node + `, entity: Main}}`
	Run(t, house(tap, main), func(_ *testing.T, h *House) {
		h.Write("tap open=true", devices.Verified)
		for _, id := range []string{"tap", "main"} {
			h.Body(id).SetFault(simulators.Mute, true)
		}
		for _, id := range []string{"tap", "main"} {
			go func() { _, _ = h.Hub.Engine.Write(context.Background(), Owner, Request(id+" open=false")) }()
			h.Pass(time.Millisecond)
			h.Truly(id + " open=false")
		}
	})
}

func TestTheTimerIsFoundAndArmedAgainAfterAReboot(t *testing.T) {
	Run(t, house(tap), func(t *testing.T, h *House) {
		h.Write("tap open=true for=5m", devices.Verified)
		h.Pass(time.Minute)
		h.Body("tap").SetFault(simulators.Reboot, true)
		h.Pass(time.Minute)
		h.Alerts()
		h.Must(h.Kill())
		h.Pass(3*time.Minute - time.Second)
		h.Truly("tap open=true")
		h.Pass(2 * time.Second)
		h.Truly("tap open=false")
	})
}

func TestTheKeyIsKeptForAShutOffAndNeverStoredWithIt(t *testing.T) {
	Run(t, house(tap), func(t *testing.T, h *House) {
		cfg := h.Hub.Config()
		if strings.Contains(cfg.House.Units[0].Wiring, key[:8]) {
			t.Errorf("the wiring has the key: %s", cfg.House.Units[0].Wiring)
		}
		if plan := stophook.NewPlan(cfg); len(plan.Keys) != 1 || plan.Broker != (stophook.Broker{}) {
			t.Errorf("the stop hook gets %d keys, and the broker %+v", len(plan.Keys), plan.Broker)
		}
		env, path := &catalog.Env{DataDir: cfg.DataDir}, filepath.Join(cfg.DataDir, "keys.json")
		h.Must(env.SaveKeys(cfg.Keys, false))
		h.Must(env.SaveKeys(nil, true))
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Fatalf("while something is owed: %v, %v", info, err)
		}
		h.Must(env.SaveKeys(nil, false))
		if _, err := os.Stat(path); err == nil {
			t.Error("a key that nothing needs is kept")
		}
	})
}

func TestWhatIsOnlyBelievedIsNotVerified(t *testing.T) {
	const blind = `{id: blind, kind: cover, driver: {type: esphome, host: garden.local, entity: Blind}}`
	withFirmware(t, esphomesim.Settings{Name: "Blind", Assumed: true}, blind, []string{blind}, func(h *House, body *simulators.Body) {
		body.SetTravel(time.Minute)
		h.Write("blind position=100", devices.Unknown)
		if s := status(h, "blind"); s.Evidence != devices.Assumed || s.Fresh {
			t.Errorf("it shows as %+v", s)
		}
		h.Pass(20 * time.Second)
		h.Write("blind stop", devices.Unknown)
		if _, moving := body.Heading(); moving {
			t.Error("it was not stopped")
		}
	})
}

func TestTheStopHookDoesNotVerifyABelievedHalt(t *testing.T) {
	const blind = `{id: blind, kind: cover, driver: {type: esphome, host: garden.local, entity: Blind, echo: true, stop: true}}`
	withFirmware(t, esphomesim.Settings{Name: "Blind", Assumed: true}, blind, []string{blind}, func(h *House, body *simulators.Body) {
		body.SetTravel(time.Minute)
		h.Write("blind position=100", devices.Unknown)
		plan := stophook.NewPlan(h.Hub.Config())
		h.Must(h.Kill())
		results := plan.Stop(h.T.Context(), &catalog.Env{Sim: h.Options.Sim})
		if _, moving := body.Heading(); moving || len(results) != 1 || results[0].Outcome != devices.Unknown {
			t.Errorf("moving is %v after %+v", moving, results)
		}
	})
}

func TestTheNodeTakesALastStopBeforeTheHangUp(t *testing.T) {
	RunStopped(t, house(tap), func(t *testing.T, h *House) {
		u := h.Options.Config.House.Units[0]
		driver, err := (&catalog.Env{Sim: h.Options.Sim}).Open(u.Device, u.Wiring)
		h.Must(err)
		h.Must(driver.Start(func(devices.Observation) {}))
		h.Body("tap").Press(State("open=true"))
		h.Pass(time.Minute)
		h.Body("tap").SetDelay(100 * time.Millisecond)
		h.Must(driver.Write(t.Context(), devices.Command{Set: u.Device.Off()}))
		h.Must(driver.Close())
		if truth := h.Body("tap").Truth(); truth[devices.Open].Bool() {
			t.Errorf("the driver hung up while the valve was %s", truth)
		}
	})
}

func TestARepeatedSampleIsNoWitness(t *testing.T) {
	const flow = `{id: flow, kind: sensor, class: flow, driver: {type: esphome, host: garden.local, entity: Flow}}`
	const zone = `{id: zone, kind: valve, safety: {max_on: 1h}, verify: {witness: {device: flow, above: 1}}, driver: {type: virtual}}`
	for quiet, want := range map[bool]devices.Outcome{true: devices.Unknown, false: devices.Verified} {
		withFirmware(t, esphomesim.Settings{Name: "Flow", Quiet: quiet}, flow, []string{flow, zone}, func(h *House, body *simulators.Body) {
			body.Press(State("value=9"))
			h.Pass(time.Minute)
			go func() { // the node repeats it for a connection of its own
				time.Sleep(100 * time.Millisecond)
				body.SetFault(simulators.Reboot, true)
			}()
			h.Write("zone open=true", want)
		})
	}
}

func TestAReadOfItsNeighbourDoesNotRenewASample(t *testing.T) {
	const flow = `{id: flow, kind: sensor, class: flow, driver: {type: esphome, host: garden.local, entity: Flow}}`
	const zone = `{id: zone, kind: valve, safety: {max_on: 1h}, verify: {witness: {device: flow, above: 1}}, driver: {type: esphome, host: garden.local, entity: Zone}}`
	withFirmware(t, esphomesim.Settings{Name: "Flow", Quiet: true}, flow, []string{flow, zone}, func(h *House, meter *simulators.Body) {
		valve := simulators.NewBody(h.Hub.Config().House.Units[1].Device, nil)
		defer h.House.Env.ESPHome.Add(esphomesim.Settings{Address: "garden.local:6053", Name: "Zone"}, valve)()
		h.Pass(time.Second)
		meter.Press(State("value=9"))
		h.Pass(time.Second)
		says(t, h.Write("zone open=true", devices.Unknown).Reason, "no fresh reading")
	})
}

func TestAJammedLockIsNamed(t *testing.T) {
	Run(t, house(`{id: door, kind: lock, driver: {`+node+`, entity: Door}}`), func(t *testing.T, h *House) {
		h.Body("door").SetFault(simulators.Jammed, true)
		says(t, h.Write("door locked=false", devices.Unknown).Say, "says that it is jammed")
	})
}

func TestEntriesOfOneEntityShareTheirLimitsOrDoNotStart(t *testing.T) {
	const plain = "type: esphome, host: garden.local"
	const zone = `{id: zone, kind: valve, safety: {max_on: 1m}, driver: {` + plain + `, entity: Relay 1}}`
	relay := esphomesim.Settings{Name: "Relay 1", Domain: "switch"}
	same := `{id: other, kind: switch, driver: {type: esphome, host: "GARDEN.local:6053", entity: relay_1}}`
	withFirmware(t, relay, zone, []string{zone, same}, func(h *House, body *simulators.Body) {
		h.Write("other on=true", devices.Verified)
		if h.Pass(61 * time.Second); body.Truth()[devices.Open].Bool() {
			t.Error("the twin ran past the limit")
		}
	})
	asLight := `{id: other, kind: light, driver: {` + plain + `, entity: Relay 1}}`
	withFirmware(t, relay, zone, []string{zone, asLight}, func(h *House, body *simulators.Body) {
		says(t, h.Write("other on=true", devices.Unknown).Reason, "move the same entity")
		h.Write("zone open=false", devices.Verified)
		if body.Starts() > 0 {
			t.Error("it started")
		}
	})
}

func TestNamesakesAreToldApart(t *testing.T) {
	entry := func(id, rest string) string { return `{id: ` + id + `, ` + rest + `, ` + node + `, entity: Porch}}` }
	lamp, plug, shed := entry("lamp", "kind: light, driver: {timer: false"), entry("plug", "kind: switch, driver: {timer: false"), entry("shed", "kind: switch, driver: {device: Shed")
	Run(t, house(lamp, plug, shed), func(_ *testing.T, h *House) {
		h.Write("plug on=true", devices.Verified)
		h.Truly("plug on=true")
		h.Truly("lamp on=false")
		h.Truly("shed on=false")
		h.Write("shed on=true", devices.Verified)
		h.Truly("shed on=true")
	})
	valve := `{id: zone, kind: valve, safety: {max_on: 1m}, driver: {` + node + `, entity: Porch`
	Run(t, house(valve+`}}`, plug), func(t *testing.T, h *House) {
		says(t, h.Write("zone open=true", devices.Unknown).Reason, "give each its domain")
		h.Must(h.Hub.Reload(h.Config(house(valve+`, domain: valve}}`, plug))))
		h.Pass(time.Minute)
		h.Write("zone open=true", devices.Verified)
		h.Truly("plug on=false")
	})
}

func TestEachCauseIsNamed(t *testing.T) {
	Run(t, house(tap, `{id: open, kind: light, driver: {type: esphome, host: hall.local, entity: Lamp}}`), func(t *testing.T, h *House) {
		for section, cause := range map[string]string{
			`host: garden.local, entity: Tap`:                   "needs the key",
			`host: garden.local, entity: Tap, key: B` + key[1:]: "refused the encryption key",
			`host: hall.local, entity: Lamp, key: ` + key:       "is not encrypted",
			`host: hall.local, entity: Lump`:                    `no entity named "Lump"; it has "Lamp"`,
			`host: hall.local, entity: Lamp, domain: fan`:       "is a light",
			`host: nowhere.local, entity: Lamp`:                 "no route to host",
			`host: hall.local, entity: Lamp, device: Shed`:      `no entity named "Shed Lamp"`,
		} {
			h.Must(h.Hub.Reload(h.Config(house(`{id: x, kind: switch, driver: {type: esphome, ` + section + `}}`))))
			says(t, status(h, "x").Problem, cause)
			says(t, h.Write("x on=true", devices.Unknown).Reason, cause)
		}
		for range 4 {
			_, err := h.House.Env.ESPHome.Dial(t.Context(), "garden.local:6053")
			h.Must(err)
		}
		h.Must(h.Hub.Reload(h.Config(house(tap))))
		says(t, status(h, "tap").Problem, "max_connections")
	})
}

func TestABadSectionIsRefusedWithoutItsKey(t *testing.T) {
	for section, want := range map[string]string{
		`host: a, entity: b, key: topsecret`: "44 characters",
		`host: "http://a", entity: b`:        "host must be",
		`host: "a:0", entity: b`:             "host must be",
		`host: a`:                            "entity must be",
		`host: a, entity: b, domain: lock`:   "the domain of a switch",
		`host: a, entity: b, stop: true`:     "only for a cover",
	} {
		_, err := config.Parse("", []byte(house(`{id: x, kind: switch, driver: {type: esphome, `+section+`}}`)), config.Options{})
		if err == nil || strings.Contains(err.Error(), "topsecret") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", section, err)
		}
	}
}

func TestACoverThatComesBackMovingGetsTheStopThatItMissed(t *testing.T) {
	for _, options := range []string{"", ", stop: true", ", echo: true", ", echo: true, stop: true"} {
		Run(t, house(`{id: awning, kind: cover, driver: {`+node+`, entity: Awning`+options+`}}`), func(t *testing.T, h *House) {
			body := h.Body("awning")
			body.SetFault(simulators.Offline, true)
			h.Pass(2 * time.Minute)
			_, err := h.Hub.Engine.EmergencyStop(t.Context(), Owner)
			h.Must(err)
			h.Pass(2 * time.Minute)
			body.SetTravel(time.Minute)
			body.Apply(State("position=100")) // a command that had waited in it
			body.SetFault(simulators.Offline, false)
			h.Pass(2 * time.Minute)
			if body.Truth()[devices.Position].Number() == 100 {
				t.Errorf("%q: it ran its whole travel", options)
			}
			body.Apply(State("position=100"))
			h.Pass(2 * time.Minute)
			h.Truly("awning position=100") // a later hand is not fought
		})
	}
}

func TestARangeHoldsForTheStepThatAFanTakes(t *testing.T) {
	fan := `{id: fan, kind: fan, properties: [speed], safety: {range: {speed: [20, 50]}}, driver: {` + node + `, entity: Fan, speeds: 3}}`
	Run(t, house(fan), func(_ *testing.T, h *House) {
		h.Denied("fan speed=50", "range")
		h.Write("fan speed=45", devices.Verified)
		h.Truly("fan speed=33")
	})
}
