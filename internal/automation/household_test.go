package automation_test

import (
	"strings"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

// household takes its routines after it. The fake clock begins on 1 January at 01:00 there.
const household = `
home: {timezone: Europe/Berlin, latitude: 52.5, longitude: 13.4}
devices:
  - {id: lamp, kind: light, area: Hall, properties: [on, brightness], driver: {type: tasmota, topic: lamp}}
  - {id: spot, kind: light, area: Hall, driver: {type: tasmota, topic: spot}}
  - {id: zone, kind: valve, driver: {type: tasmota, topic: zone}, safety: {max_on: 30m}}
  - {id: flow, kind: sensor, class: flow, properties: [total], driver: {type: mqtt, state_topic: flow, path: rate, read: {topic: flow/get}}}
  - {id: lock, name: Front door, kind: lock, driver: {type: tasmota, topic: lock}}
  - {id: window, kind: sensor, class: window, driver: {type: tasmota, topic: window, sensor: Switch1}}
  - {id: rain, kind: sensor, class: rain, driver: {type: tasmota, topic: rain, sensor: Switch1}}
  - {id: away, kind: switch, area: Hall, driver: {type: virtual, keep: true}}
  - id: rad
    kind: thermostat
    properties: [mode, temperature]
    driver: {type: mqtt, command_topic: rad/set, state_topic: rad/state, key: target, path: target, read: {topic: rad/get}}
routines:
`

func says(h *House, id, want string) {
	h.T.Helper()
	if got := summary(h, id).Last.Say; got != want {
		h.T.Fatalf("it says %q, want %q", got, want)
	}
}

func TestToggleGoesByAFreshReading(t *testing.T) {
	Run(t, household+`  - {id: flip, steps: [{area: Hall, kind: light, toggle: true}]}`, func(_ *testing.T, h *House) {
		start(h, Owner, "flip", "")
		h.Truly("lamp on=true")
		h.Truly("spot on=true")
		press(h, "lamp on=false")
		start(h, Owner, "flip", "")
		h.Truly("lamp on=false")
		h.Truly("spot on=false")

		h.Body("spot").SetFault(simulators.Mute, true)
		h.Body("spot").Press(State("on=true"))
		start(h, Owner, "flip", "")
		ended(h, "flip", agent.Failed, "no fresh reading")
		h.Truly("lamp on=false")
	})
}

func TestOneRoutineRunsAnother(t *testing.T) {
	Run(t, household+`
  - id: outer
    steps:
      - if: {device: away, is: {on: true}}
        then: [{run: dim, with: {level: 20}}]
        else: [{run: dim}]
      - {run: when_wet}
  - id: dim
    params: {level: {type: number, default: 70, min: 1, max: 100}}
    steps: [{device: spot, set: {on: true}}, {device: lamp, set: {brightness: $level}}, {wait: 1m}]
    cleanup: [{device: spot, set: {on: false}}]
  - {id: when_wet, guard: {device: rain, is: {value: true}}, steps: [{device: zone, set: {open: true}}]}
`, func(_ *testing.T, h *House) {
		start(h, Owner, "outer", "")
		h.Pass(2 * time.Minute)
		ended(h, "outer", agent.Done, "when_wet did not run")
		h.Truly("lamp brightness=70")
		h.Truly("spot on=false")
		started(h, "zone", 0)

		h.Write("away on=true", devices.Verified)
		start(h, Owner, "outer", "")
		h.Truly("lamp brightness=20")
		h.Truly("spot on=true")
		h.Crash()
		h.Pass(10 * time.Second)
		h.Truly("spot on=false")
	})
}

func TestARestartKeepsTheLightOn(t *testing.T) {
	Run(t, household+`
  - id: hall
    retrigger: restart
    guard: {device: lamp, is: {on: false}}
    triggers: [{when: {device: window, is: {value: true}}}]
    steps: [{device: lamp, set: {on: true}, for: 2m}]
`, func(_ *testing.T, h *House) {
		for range 50 {
			press(h, "window value=true")
			press(h, "window value=false")
			h.Pass(5 * time.Second)
		}
		h.Pass(110 * time.Second)
		h.Truly("lamp on=true")
		started(h, "lamp", 1)
		h.Pass(10 * time.Second)
		h.Truly("lamp on=false")
		ended(h, "hall", agent.Done)
		told(h, 0, "")
	})
}

const airing = household + `
  - id: airing
    triggers: [{when: {device: window, is: {value: true}}, at_start: true}]
    steps:
      - {device: rad, set: {target: 7}, restore: true}
      - {device: lamp, set: {brightness: 5}, restore: true}
      - {until: {device: window, is: {value: false}}, timeout: 24h}
`

func TestWhatWasChangedIsPutBack(t *testing.T) {
	for name, meanwhile := range map[string]func(*House){
		"undisturbed": func(*House) {},
		"crash":       (*House).Crash,
		"restart":     func(h *House) { h.Must(h.Stop()); h.Up() },
		"power cut":   func(h *House) { h.Must(h.PowerCut()); h.Up() },
	} {
		t.Run(name, func(t *testing.T) {
			Run(t, airing, func(_ *testing.T, h *House) {
				h.Write("rad target=21.5", devices.Verified)
				press(h, "window value=true")
				meanwhile(h)
				h.Pass(time.Minute)
				h.Truly("rad target=7")
				press(h, "window value=false")
				h.Pass(5 * time.Second)
				h.Truly("rad target=21.5")
				h.Truly("lamp on=false")
			})
		})
	}
	Run(t, airing, func(_ *testing.T, h *House) {
		press(h, "window value=true")
		press(h, "rad target=16")
		press(h, "window value=false")
		h.Pass(5 * time.Second)
		h.Truly("rad target=16")
		ended(h, "airing", agent.Done, "changed since")
	})
}

func TestAGuardLooksBack(t *testing.T) {
	Run(t, household+`  - {id: water, guard: {device: rain, is: {value: false}, for: 2h}, steps: [{device: zone, set: {open: true}, for: 1s}]}`,
		func(_ *testing.T, h *House) {
			press(h, "rain value=true")
			h.Pass(10 * time.Minute)
			press(h, "rain value=false")
			h.Pass(time.Hour)
			h.Crash()
			h.Pass(59 * time.Minute)
			start(h, Owner, "water", "")
			says(h, "water", "Water did not run. It runs only while Rain is dry for 2 hours, which is not so.")
			started(h, "zone", 0)
			h.Pass(2 * time.Minute)
			start(h, Owner, "water", "")
			started(h, "zone", 1)
		})
}

func TestARunEndsByItsMeter(t *testing.T) {
	const yaml = household + `  - {id: fill, steps: [{device: zone, set: {open: true}, litres: 100, meter: flow}]}`
	for _, c := range []struct {
		name    string
		upset   func(*House)
		shutBy  time.Duration
		outcome agent.Outcome
		phrase  string
	}{
		{"enough", func(h *House) { press(h, "flow value=20") }, 5*time.Minute + 5*time.Second, agent.Done, "gave 100 L"},
		{"a trickle", func(h *House) { press(h, "flow value=1") }, 30*time.Minute + 5*time.Second, agent.Partial, "L of 100 L"},
		{"a dead meter", func(h *House) { h.Body("flow").SetFault(simulators.Mute, true) }, 3 * time.Minute, agent.Partial, "cannot be measured"},
	} {
		t.Run(c.name, func(t *testing.T) {
			Run(t, yaml, func(_ *testing.T, h *House) {
				start(h, Owner, "fill", "")
				c.upset(h)
				h.Pass(c.shutBy - 70*time.Second)
				h.Truly("zone open=true")
				h.Pass(70 * time.Second)
				h.Truly("zone open=false")
				ended(h, "fill", c.outcome, c.phrase)
			})
		})
	}
}

func TestOnlyAFallbackThatWritesMakesAStepGood(t *testing.T) {
	for steps, want := range map[string]agent.Outcome{
		`steps: [{device: spot, set: {on: true}, fallback: [{device: lamp, set: {on: true}}]}]`:                 agent.Done,
		`steps: [{device: lamp, set: {on: true}}, {device: spot, set: {on: true}, fallback: [{notify: dark}]}]`: agent.Partial,
		`steps: [{device: spot, set: {on: true}}], fallback: [{device: lamp, set: {on: true}}]`:                 agent.Partial,
		`keep_going: true, steps: [{device: spot, set: {on: true}}, {device: lamp, set: {on: true}}]`:           agent.Partial,
	} {
		Run(t, household+"  - {id: it, "+steps+"}", func(_ *testing.T, h *House) {
			h.Body("spot").SetFault(simulators.Stuck, true)
			start(h, Owner, "it", "")
			ended(h, "it", want, "Spot failed")
			h.Truly("lamp on=true")
		})
	}
}

func TestARoutineSaysWhatIsStillOpen(t *testing.T) {
	Run(t, household+`
  - id: night
    keep_going: true
    steps: [{device: lock, set: {locked: true}}, {notify: "Still open:", only: open}]
`, func(_ *testing.T, h *House) {
		start(h, Owner, "night", "")
		told(h, 0, "Still open")
		press(h, "lock locked=false")
		h.Body("lock").SetFault(simulators.Stuck, true)
		h.Body("window").SetFault(simulators.Mute, true)
		start(h, Owner, "night", "")
		h.Pass(time.Minute)
		told(h, 1, "Still open: Front door is unlocked. I cannot tell how Window is.")
	})
}

func TestAReportInPlainWordsNamesWhatWasLeft(t *testing.T) {
	Run(t, household+`  - {id: it, name: Evening, steps: [{device: spot, set: {on: true}}, {device: lamp, set: {on: true}}]}`, func(t *testing.T, h *House) {
		h.Body("spot").SetFault(simulators.Stuck, true)
		say := start(h, Owner, "it", "").Say
		if contains(t, say, "Evening failed.", "Spot", "did not get to Lamp."); strings.Contains(say, "=") {
			t.Error(say)
		}
	})
}

func TestIntervalsAndSeasons(t *testing.T) {
	Run(t, household+`
  - {id: hourly, triggers: [{every: 1h, during: "02:00-05:00", season: Nov-Mar}], steps: [{device: lamp, set: {on: true}, for: 1m}]}
  - {id: summer, triggers: [{every: 1h, season: Apr-Oct}, {at: "03:00", season: 2 Jan to 31 Dec}], steps: [{device: spot, set: {on: true}}]}
`, func(_ *testing.T, h *House) {
		h.Pass(6 * time.Hour)
		started(h, "lamp", 3)
		started(h, "spot", 0)
		told(h, 0, "")
	})
}

func TestAKeptFlagOutlastsAPowerCutAndAGroup(t *testing.T) {
	Run(t, household+`  - {id: dark, steps: [{area: Hall, set: {on: false}}]}`, func(t *testing.T, h *House) {
		h.Write("away on=true", devices.Verified)
		h.Pass(time.Second)
		h.Must(h.PowerCut())
		h.Up()
		start(h, Owner, "dark", "")
		if s, err := h.Hub.Engine.Read(ctx, Owner, "away"); err != nil || !s.State[devices.On].Bool() || len(h.Events("away")) != 1 {
			t.Errorf("%+v, %v", s, err)
		}
	})
}

func TestABoostAndAnOpenWindowEndAtTheOldTarget(t *testing.T) {
	boost := func(h *House) { h.Write("rad target=25 for=10m", devices.Verified) }
	air := func(h *House) { press(h, "window value=true") }
	for _, order := range [][]func(*House){{boost, air}, {air, boost}} {
		Run(t, airing, func(_ *testing.T, h *House) {
			h.Write("rad target=19", devices.Verified)
			order[0](h)
			order[1](h)
			h.Pass(time.Minute)
			press(h, "window value=false")
			h.Pass(15 * time.Minute)
			h.Truly("rad target=19")
		})
	}
}

func TestAPutBackWaitsForItsDevice(t *testing.T) {
	Run(t, airing, func(_ *testing.T, h *House) {
		h.Write("rad target=19", devices.Verified)
		press(h, "window value=true")
		h.Body("rad").SetFault(simulators.Offline, true)
		press(h, "window value=false")
		h.Pass(10 * time.Minute)
		h.Crash()
		h.Body("rad").Heal()
		h.Pass(2 * time.Minute)
		h.Truly("rad target=19")
	})
}

func TestWhatACrashPutsBackStartsNothing(t *testing.T) {
	for _, steps := range []string{
		`steps: [{device: away, set: {on: false}, restore: true}, {wait: 1h}]`,
		`steps: [{device: away, set: {on: false}}, {wait: 1h}], cleanup: [{device: away, set: {on: true}}]`,
	} {
		Run(t, household+`  - {id: visit, `+steps+`}
  - {id: water, triggers: [{when: {device: away, is: {on: true}}}], steps: [{device: zone, set: {open: true}, for: 1s}]}`, func(_ *testing.T, h *House) {
			h.Write("away on=true", devices.Verified)
			h.Pass(time.Minute)
			start(h, Owner, "visit", "")
			h.Crash()
			h.Pass(time.Minute)
			told(h, 1, "water did not run")
			started(h, "zone", 1)
		})
	}
}

func TestAPowerCutForgetsNoRain(t *testing.T) {
	Run(t, household+`  - {id: water, guard: {device: rain, is: {value: false}, for: 48h}, steps: [{device: zone, set: {open: true}, for: 1s}]}`,
		func(_ *testing.T, h *House) {
			press(h, "rain value=true")
			press(h, "rain value=false")
			h.Pass(2 * time.Minute)
			h.Must(h.PowerCut())
			h.Up()
			start(h, Owner, "water", "")
			started(h, "zone", 0)
		})
}
