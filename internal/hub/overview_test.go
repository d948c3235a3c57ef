package hub_test

import (
	"encoding/json"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation"
	"readback/internal/hub"
	. "readback/internal/lab/rig/rigtest"
	"readback/reconcile"
	"readback/simulators"
)

// The fake clock begins at midnight UTC on a Saturday, which is 08:00 at home.
const home = `home: {timezone: Asia/Shanghai}
devices:
  - {id: lamp, name: Lamp, aliases: [台灯], kind: light, area: Hall, driver: {type: tasmota, topic: lamp}}
  - {id: freezer, name: Freezer, aliases: [冰柜], kind: switch, area: Hall, essential: true, driver: {type: tasmota, topic: freezer}}
  - {id: heating, name: Heating, aliases: [暖气], kind: thermostat, area: Hall, driver: {type: virtual, state: {target: 18, temperature: 17}}}
  - {id: lawn, name: Lawn, aliases: [草坪], kind: valve, area: Garden, driver: {type: tasmota, topic: lawn},
     verify: {witness: {device: flow, above: 1}}, safety: {max_on: 30m}}
  - {id: flow, name: Flow, aliases: [水表], kind: sensor, class: flow, area: Garden, driver: {type: tasmota, topic: flow, sensor: Flow.Rate, total: Flow.Total}}
  - {id: main, name: Main, aliases: [总阀], preset: main_shutoff, area: Cellar, driver: {type: tasmota, topic: main}}
  - {id: leak, name: Cellar, aliases: [地下室], kind: sensor, class: leak, area: Cellar, driver: {type: tasmota, topic: leak, sensor: Switch1}}
trips:
  - {id: flood, when: {device: leak, is: {value: true}}, stop: [main, lawn]}
routines:
  - id: water
    name: Water
    aliases: [浇水]
    triggers: [{at: "09:00", days: [sat, sun]}]
    steps: [{device: lawn, set: {open: true}, for: 5m}, {wait: 10m}]
`

func overview(h *House, c devices.Caller) hub.Overview { return h.Hub.Overview(h.T.Context(), c) }

// shows checks a part of an overview as JSON. A text that begins with ! must be missing.
func shows[T any](h *House, part T, texts ...string) {
	h.T.Helper()
	data, err := json.Marshal(part)
	h.Must(err)
	for _, want := range texts {
		if text, missing := strings.CutPrefix(want, "!"); strings.Contains(string(data), text) == missing {
			h.T.Errorf("%s\nwant %s", data, want)
		}
	}
}

func TestAllIsWellOnlyWhileItIs(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		h.Write("lamp on=true", devices.Verified)
		shows(h, overview(h, Owner), `"say":"All is well."`, "1 light on", `"switch_off":["lamp"]`)
		h.Write("lawn open=true", devices.Verified)
		shows(h, overview(h, Owner), "!All is well", "Open: Lawn.", `"close":["lawn"]`)
		h.Body("lamp").SetFault(simulators.Offline, true)
		h.Pass(2 * time.Minute)
		shows(h, overview(h, Owner), "1 device is not answering", "Not answering: Lamp.")
	})
}

func TestANoteGoesWithItsCause(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		note := func(id string, texts ...string) { t.Helper(); shows(h, overview(h, Owner).Devices[id], texts...) }
		hold, err := h.Hub.Engine.Hold(Owner, reconcile.HoldRequest{Group: devices.Group{Area: "Garden"}})
		h.Must(err)
		h.Denied("lawn open=true", "hold")
		h.Pass(time.Minute)
		note("lawn", "Lawn is paused")
		h.Must(h.Hub.Engine.Release(Owner, hold.ID))
		note("lawn", "!note", "!held")

		h.Body("lawn").SetFault(simulators.Stuck, true)
		h.Write("lawn open=true", devices.Failed)
		h.Pass(time.Minute)
		note("lawn", "Lawn is still closed")

		h.Body("lamp").SetFault(simulators.Mute, true)
		h.Write("lamp on=true", devices.Unknown)
		h.Pass(time.Minute)
		note("lamp", "may or may not")
		h.Body("lamp").SetFault(simulators.Mute, false)
		h.Pass(2 * time.Minute)
		h.Truly("lamp on=true")
		note("lamp", "!note")
		h.Body("lamp").SetFault(simulators.Offline, true)
		h.Pass(2 * time.Minute)
		note("lamp", "!note")
	})
}

func TestTheWaterIsAskedForAfterAReset(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		h.Body("leak").Press(State("value=true"))
		h.Pass(time.Minute)
		h.Denied("lawn open=true", "trip")
		shows(h, overview(h, Owner).Cards, "Cellar is wet", "!reset_trip", "!restore")
		h.Body("leak").Press(State("value=false"))
		h.Pass(time.Second)
		shows(h, overview(h, Owner).Cards, "reset_trip", "!restore")
		h.Must(h.Hub.Engine.Reset(Owner, "flood"))
		shows(h, overview(h, Owner), "restore", "!was cut off")
		h.Write("main open=true", devices.Verified)
		h.Write("main open=false", devices.Verified) // which is a person's own choice
		shows(h, overview(h, Owner).Cards, "!restore")
	})
}

// troubled has something of every part of an overview.
func troubled(h *House) {
	h.WriteAs(devices.Caller{Name: "助手", Role: devices.Agent}, "freezer on=false", devices.AwaitingApproval)
	_, err := h.Hub.Engine.Hold(devices.Caller{Name: "主人"}, reconcile.HoldRequest{Group: devices.Group{Devices: []string{"lawn", "lamp"}}})
	h.Must(err)
	h.Body("main").SetFault(simulators.Stuck, true)
	h.Body("leak").Press(State("value=true"))
	h.Pass(time.Minute)
}

func TestAGuestGetsOnlyItsOwnDevicesAndWhatWillWork(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		troubled(h)
		_, err := h.Hub.Engine.EmergencyStop(t.Context(), Owner)
		h.Must(err)
		h.Must(h.Hub.Engine.Notify(Owner, "Lawn is brown"))
		h.Pass(time.Second)
		guest := devices.Caller{Name: "guest", Role: devices.Person, Rights: devices.Rights{Areas: []string{"Hall"}}}
		shows(h, overview(h, Owner), `["resume"]`, `["release"]`, "Lawn is brown")
		shows(h, overview(h, guest), "Emergency stop is on", "On hold: Lamp", "!actions", "!awn", "!Main", "!Cellar", "!Water")
		shows(h, overview(h, devices.Caller{Role: devices.Person, Rights: devices.Rights{ReadOnly: true}}), "!actions", "!may_run", "!may_change", "!may_hold")
		usage, err := h.Hub.Usage(t.Context(), guest, "flow", 7)
		h.Must(err)
		callers, err := h.Hub.Callers(t.Context(), guest)
		h.Must(err)
		if len(usage) > 0 || strings.Join(callers, " ") != "助手" {
			t.Errorf("the guest sees %v and %v", usage, callers)
		}
	})
}

func TestAnOverviewInChineseHasNoEnglish(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		troubled(h)
		reader := Owner
		reader.Language = "zh"
		data, err := json.Marshal(overview(h, reader))
		h.Must(err)
		sentences := regexp.MustCompile(`"(?:say|title|label)":"([^"]*)"`).FindAllStringSubmatch(string(data), -1)
		for _, sentence := range sentences {
			if regexp.MustCompile(`[a-zA-Z{]`).MatchString(sentence[1]) {
				t.Error(sentence[1])
			}
		}
		if len(sentences) < 12 {
			t.Errorf("there are only %d sentences", len(sentences))
		}
	})
}

func TestOnlyTheRunThatWasSeenIsSkipped(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		_, err := h.Hub.Agent.Ask(t.Context(), Owner, agent.Ask{Text: "turn on the lamp in 20 minutes"})
		h.Must(err)
		list := overview(h, Owner).Upcoming
		shows(h, list, "Switch Lamp on", "At 09:00, on Saturday and Sunday. Next: 09:00.")
		h.Must(h.Hub.Automation.SkipNext(Owner, "water.1", list[1].Next))
		if h.Hub.Automation.SkipNext(Owner, "water.1", list[1].Next) == nil {
			t.Error("a repeat was taken")
		}
		h.Pass(61 * time.Minute)
		h.Truly("lawn open=false")
		h.Pass(24 * time.Hour)
		h.Truly("lawn open=true")
		shows(h, overview(h, Owner), "Step 1 of 2: open Lawn for 5 minutes", "!Switch Lamp on")
		h.Pass(time.Hour)
		shows(h, overview(h, Owner).Routines, "Last run: 09:00. Water is done.")
	})
}

func TestACardSaysAllThatAYesToAnAgentCovers(t *testing.T) {
	const garden = `
devices:
  - {id: tap, name: Tap, kind: valve, driver: {type: tasmota, topic: tap}, safety: {max_on: 30m}}
  - {id: beds, name: Beds, kind: valve, driver: {type: tasmota, topic: beds}, supplied_by: pump, safety: {max_on: 30m}}
  - {id: pump, name: Pump, kind: motor, driver: {type: tasmota, topic: pump}, safety: {max_on: 20m}}
routines:
  - {id: water, steps: [{device: tap, set: {open: true}, for: 1m}, {device: beds, set: {open: true}}, {wait: 1h}]}
`
	Run(t, garden, func(t *testing.T, h *House) {
		helper := devices.Caller{Name: "helper", Role: devices.Agent}
		_, err := h.Hub.Automation.Run(t.Context(), helper, "water", nil, automation.UntilIdle)
		h.Must(err)
		hold, err := h.Hub.Engine.Hold(Owner, reconcile.HoldRequest{Group: devices.Group{Devices: []string{"tap"}}})
		h.Must(err)
		shows(h, overview(h, Owner).Cards, "would be refused now", "A yes would still allow its routine to open Beds.")
		h.Must(h.Hub.Engine.Release(Owner, hold.ID))
		card := overview(h, Owner).Cards[0]
		shows(h, card, "and the rest of its routine?", "open Beds for 20 minutes and switch Pump on for 20 minutes")
		_, err = h.Hub.Engine.Approve(t.Context(), Owner, card.Subject, true)
		h.Must(err)
		h.Pass(19 * time.Minute)
		h.Truly("beds open=true")
		h.Truly("pump on=true")
		h.Pass(3 * time.Minute)
		h.Truly("beds open=false")

		_, _, err = h.Hub.Automation.Delay(helper, time.Hour, "water later", []devices.Request{{Device: "tap", Set: State("open=true")}})
		h.Must(err)
		shows(h, overview(h, Owner).Upcoming, "It will then wait for a person's approval.")
		_, err = h.Hub.Automation.Draft(helper, "water", "steps: [{wait: 1m}]")
		h.Must(err)
		shows(h, overview(h, Owner).Cards, "Replace the routine water?", "!notice")
	})
}

func TestUsageIsWhatTheMeterTrulyCountedEachDay(t *testing.T) {
	Run(t, home[:strings.Index(home, "routines:")], func(t *testing.T, h *House) {
		total := func() float64 { return h.Body("flow").Truth()[devices.Total].Number() }
		var truth []float64
		h.Pass(15 * time.Hour) // to 23:00 at home, so that the runs are on one day in UTC
		for _, length := range []string{"10m", "25m"} {
			before := total()
			h.Write("lawn open=true for="+length, devices.Verified)
			h.Pass(2 * time.Hour)
			truth = append(truth, total()-before)
		}
		usage, err := h.Hub.Usage(t.Context(), Owner, "", 7)
		h.Must(err)
		days := usage[0].Days
		if len(days) != 2 || !days[0].Partial || days[1].Partial || truth[0] == 0 {
			t.Fatalf("%+v", usage)
		}
		for i, day := range days {
			if math.Abs(day.Amount-truth[i]) > truth[i]/100 {
				t.Errorf("%s: %v, and truly %v", day.Label, day.Amount, truth[i])
			}
		}
	})
}

func TestAClimateShowsNothingWhileTheGatewayWasDown(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		h.Pass(time.Hour)
		h.Write("heating target=21", devices.Verified)
		h.Pass(time.Hour)
		climate, err := h.Hub.Climate(t.Context(), Owner, "heating", 24)
		h.Must(err)
		shows(h, climate.Points[60], `"target":18`, `"temperature":17`)
		shows(h, climate.Points[180], `"target":21`)
		h.Must(h.Kill())
		h.Pass(2 * time.Hour)
		h.Up()
		h.Pass(time.Minute)
		climate, err = h.Hub.Climate(t.Context(), Owner, "heating", 24)
		h.Must(err)
		shows(h, climate.Points[180], "!target", "!temperature")
	})
}

func TestWhatAFamilyMustNotBeKeptFrom(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		ask := func(text string) agent.Result {
			result, err := h.Hub.Agent.Ask(t.Context(), Owner, agent.Ask{Text: text})
			h.Must(err)
			return result
		}
		guest := devices.Caller{Name: "guest", Role: devices.Person, Rights: devices.Rights{Areas: []string{"Garden"}}}
		shows(h, overview(h, guest), "All that you can see is well.")
		h.Body("leak").Press(State("value=true"))
		h.Pass(time.Minute)
		shows(h, overview(h, guest), "until the owner resets it: Lawn.", "!Cellar", "!is well")
		shows(h, overview(h, Owner).Cards, "!write_off")
		h.Body("leak").SetFault(simulators.Offline, true)
		h.Pass(5 * time.Minute)
		shows(h, overview(h, Owner).Cards, "write_off", "!reset_trip")
		h.Body("leak").SetFault(simulators.Offline, false)
		h.Body("leak").Press(State("value=false"))
		h.Pass(time.Minute)
		h.Must(h.Hub.Engine.Reset(Owner, "flood"))
		shows(h, overview(h, Owner), "Essential but off: Main.")
		shows(h, ask("is everything ok?"), `"answer":"no"`, "Main is closed")
		for _, text := range []string{"turn the water back on", "turn on the water", "water back on", "open the water"} {
			if result := ask(text); h.Body("lawn").Starts() > 0 {
				t.Fatalf("%q ran the routine: %s", text, result.Reply)
			}
		}
		_, err := h.Hub.Engine.Hold(Owner, reconcile.HoldRequest{Group: devices.Group{Area: "Garden"}})
		h.Must(err)
		shows(h, overview(h, Owner).Upcoming, "On hold then, and will not start: Lawn.")
		shows(h, ask("run water"), "paused")
	})
}

func TestNamesakesAreToldWithTheirRooms(t *testing.T) {
	const twins = `devices:
  - {id: a, name: Ceiling, kind: light, area: Hall, driver: {type: tasmota, topic: a}}
  - {id: b, name: Ceiling, kind: light, area: Study, driver: {type: tasmota, topic: b}}
`
	Run(t, twins, func(t *testing.T, h *House) {
		h.Body("b").SetFault(simulators.Stuck, true)
		result, err := h.Hub.Agent.Ask(t.Context(), Owner, agent.Ask{Text: "turn on all the lights"})
		h.Must(err)
		shows(h, result.Reply, "Ceiling (Study) is still off")
		shows(h, overview(h, Owner).Glance, "Ceiling (Hall)")
	})
}

func TestATripHasOneCardForEachCallerAlsoAfterARestart(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		h.Body("leak").Press(State("value=true"))
		h.Pass(time.Minute)
		h.Crash()
		for areas, want := range map[string][]string{
			"":              {"Cellar is wet", "!until the owner resets it"},
			"Garden Cellar": {"Cellar is wet", "!until the owner resets it"},
			"Garden":        {"until the owner resets it: Lawn.", "!Cellar", "!flood"},
			"Hall":          {"!trip"},
		} {
			shows(h, overview(h, devices.Caller{Role: devices.Person, Rights: devices.Rights{Areas: strings.Fields(areas)}}).Cards, want...)
		}
	})
}
