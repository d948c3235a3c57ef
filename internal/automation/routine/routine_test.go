package routine_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/config"
)

const house = `
home: {timezone: Europe/Berlin, latitude: 52.5, longitude: 13.4}
devices:
  - {id: lamp, kind: light, area: Hall, driver: {type: virtual, state: {on: false, brightness: 50}}}
  - {id: valve, kind: valve, driver: {type: tasmota, topic: valve}, safety: {max_on: 10m}}
`

// load checks a house with files beside it.
func load(t *testing.T, files map[string]string) (*routine.Library, error) {
	t.Helper()
	dir := t.TempDir()
	files["gateway.yaml"] = house + files["gateway.yaml"]
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	cfg, err := config.Load(filepath.Join(dir, "gateway.yaml"), config.Options{})
	if err != nil {
		return nil, err
	}
	return &cfg.Library, nil
}

func one(t *testing.T, text string) *routine.Routine {
	t.Helper()
	library, err := load(t, map[string]string{"routines/r.yaml": text})
	if err != nil {
		t.Fatal(err)
	}
	return library.Routines[0]
}

func TestEachMistakeIsReportedWithItsFileAndLine(t *testing.T) {
	const ok = "steps: [{wait: 1s}]\n"
	for text, want := range map[string]string{
		"name: x":        "r.yaml:1: a routine needs steps",
		ok + "stpes: []": `r.yaml:2: unknown key "stpes"; did you mean "steps"?`,
		"steps:\n- {wait: 1s}\n- {device: lmap, set: {on: true}}":     `r.yaml:3: there is no device "lmap"; did you mean "lamp"?`,
		"steps: [{device: lamp, set: {open: true}}]":                  "no writable property",
		"steps: [{set: {on: true}}]":                                  "say what to write",
		"steps: [{area: Attic, set: {on: true}}]":                     "no device of this area and kind",
		"steps: [{device: lamp, set: {on: true}, wait: 1s}]":          "exactly one of",
		"steps: [{device: valve, set: {open: true}, for: 11m}]":       "above the max_on",
		"steps: [{device: valve, set: {open: true}, for: 0s}]":        "above zero",
		"steps: [{device: valve, set: {open: true}, for: }]":          "above zero",
		"steps: [{until: {device: lamp, is: {on: true}}}]":            "needs a timeout",
		"steps: [{wait: 25h}]":                                        "at most 24h",
		"steps: [{wait: $time}]":                                      `no parameter "time"`,
		"steps: &a [{steps: *a}]":                                     "nests or repeats too much",
		"steps: [" + strings.Repeat("{wait: 1s},", 201) + "]":         "at most 200 steps",
		ok + "cleanup: [{device: valve, set: {open: true}}]":          "may not start valve",
		ok + "cleanup: [{wait: 3m}]":                                  "at most 2m",
		ok + "guard: {device: lamp, is: {on: true}, for: 800h}":       "at most 31 days",
		"steps:\n- {wait: 1s}\n- {run: r}":                            "r.yaml:3: these routines run each other in a circle: r, then r",
		"steps:\n- {run: nothing}":                                    `r.yaml:2: there is no routine "nothing"`,
		ok + "cleanup: [{run: r}]":                                    "a clean-up cannot run",
		"steps: [{if: {device: lamp, is: {on: true}}}]":               "if goes with then",
		"steps: [{device: lamp, toggle: true, set: {on: true}}]":      "toggle takes the place",
		"steps: [{device: valve, set: {open: false}, restore: true}]": "nothing irreversible is put back",
		"steps: [{device: valve, set: {open: true}, litres: 5}]":      "litres needs a meter",
		"steps: [{notify: x, only: open}]":                            "no lock, door or window",
		ok + "retrigger: queue":                                       "r.yaml:2: retrigger must be",
		ok + "triggers: [{press: lamp}]":                              "press goes with a button",
		ok + "triggers: [{every: 5s}]":                                "every must be",
		ok + "triggers: [{every: 1h, season: 31 Apr-May}]":            "is not a season",
		ok + "triggers: [{change: lamp, at_start: true}]":             "at_start goes only",
		ok + "guard:":    "r.yaml:2: a guard needs a condition",
		ok + "id: other": "the file's name is the id",
		ok + "params: {n: {type: numbr, default: 1}}":                                                               `did you mean "number"?`,
		ok + "params: {n: {type: number}}":                                                                          "needs a default",
		ok + "params: {n: {type: duration, default: 1m, min: 2m}}":                                                  "in that order",
		ok + `triggers: [{at: "25:00"}]`:                                                                            "at must be a time",
		ok + `triggers: [{at: "07:00", days: [someday]}]`:                                                           "not a day",
		ok + `triggers: [{at: "07:00", before: 1h}]`:                                                                "only with sunrise",
		ok + "triggers: [{change: lamp, grace: 1h}]":                                                                "only with at",
		ok + "triggers: [{change: lamp, during: tuesday}]":                                                          "during must be",
		ok + "triggers: [{change: lamp}, {change: lamp}]":                                                           "given twice",
		ok + "triggers: [{when: {device: lamp, is: {open: true}}}]":                                                 "no property",
		"params: {t: {type: duration, default: 1m, max: 1h}}\nsteps: [{device: valve, set: {open: true}, for: $t}]": "r.yaml:2: for 1h is above the max_on",
	} {
		if _, err := load(t, map[string]string{"routines/r.yaml": text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: %v, want %q", text, err, want)
		}
	}
}

func TestMistakesInEveryFileAreReportedAtOnce(t *testing.T) {
	_, err := load(t, map[string]string{
		"gateway.yaml":           "routines: [{id: a, name: Same, steps: [{wait: 1s}]}, {steps: [{wait: 1s}]}]",
		"routines/a.yaml":        "steps: [{wait: 1s}]",
		"routines/b.yml":         "aliases: [same]\nsteps: [{wait: 1s}]",
		"routines/Bad Name.yaml": "steps: [{wait: 1s}]",
		"routines/.a.yaml.swp":   "\x00",
		"orders/o.yaml":          "instruction: look\nmode: wild",
		"skills/empty.md":        "\n",
		"skills/wrong_device.md": "---\ndescription: x\ndevices: [pond]\n---\n",
	})
	for _, want := range []string{
		"gateway.yaml:6: the id", "a.yaml: there is already", `b.yml: another routine is already called "Same"`, "Bad Name.yaml:1: the id",
		"o.yaml:1: an order needs triggers", "o.yaml:1: an order needs the name", "o.yaml:2: unknown mode",
		"empty.md:1: a skill needs a description", "wrong_device.md:3: there is no device",
	} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "swp") {
			t.Errorf("%q is not in:\n%v", want, err)
		}
	}
}

func TestARoutineNeverTakesInTheEnvironment(t *testing.T) {
	t.Setenv("SECRET", "hunter2")
	library, err := load(t, map[string]string{"gateway.yaml": `routines: [{id: a, description: "is ${SECRET}", steps: [{wait: 1s}]}]`})
	if err != nil || strings.Contains(library.Routines[0].Description+library.Routines[0].Source, "hunter2") {
		t.Fatal(library, err)
	}
}

func TestParametersAreTyped(t *testing.T) {
	r := one(t, `
params:
  level: {type: number, default: 20, min: 1}
  time: {type: duration, default: 1m, max: 5m}
  which: {type: choice, default: lamp, choices: [lamp]}
steps: [{device: $which, set: {brightness: $level}, for: $time}]`)
	plan, err := r.Bind(map[string]devices.Value{"level": devices.Number(70), "time": devices.Text("90 seconds")})
	if err != nil {
		t.Fatal(err)
	}
	if got := plan.Main.Steps[0].Together[0].Write.String(); got != "brightness=70 for 1m30s" {
		t.Fatal(got)
	}
	for _, bad := range []map[string]devices.Value{
		{"level": devices.Text("70")}, {"level": devices.Number(0)}, {"level": devices.Number(101)}, {"level": {}},
		{"time": devices.Number(5)}, {"time": devices.Text("6m")}, {"time": devices.Text("0s")},
		{"which": devices.Text("valve")}, {"other": devices.Bool(true)},
	} {
		if _, err := r.Bind(bad); !errors.Is(err, devices.ErrInvalid) {
			t.Errorf("%v: %v", bad, err)
		}
	}
}

func TestADailyScheduleIsDueOnceADayInEveryZone(t *testing.T) {
	for _, name := range []string{"Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Africa/Cairo", "Asia/Kathmandu", "UTC"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, clock := range []string{"00:00", "00:30", "01:45", "02:00", "02:15", "03:00", "23:30"} {
			r, err := routine.Parse("r.yaml", "r", []byte("{steps: [{wait: 1s}], triggers: [{at: '"+clock+"'}]}"), routine.Home{Location: zone})
			if err != nil {
				t.Fatal(err)
			}
			at, shifted := time.Date(2026, 1, 1, 0, 0, 0, 0, zone).Add(-time.Second), 0
			for day := 1; day <= 365; day++ {
				if at = r.Triggers[0].Next(at); at.YearDay() != day {
					t.Fatalf("%s %s: run %d is at %v", name, clock, day, at)
				}
				if at.Format("15:04") != clock {
					shifted++
				}
			}
			if shifted > 1 {
				t.Errorf("%s %s: %d runs are at another time", name, clock, shifted)
			}
		}
	}
}

func TestSunScheduleWithDaysAndShift(t *testing.T) {
	r := one(t, "{steps: [{wait: 1s}], triggers: [{at: Sunset, before: 30m, days: [Friday]}]}")
	next := r.Triggers[0].Next(time.Date(2026, 12, 21, 0, 0, 0, 0, time.UTC))
	if want := time.Date(2026, 12, 25, 14, 26, 6, 0, time.UTC); next.Sub(want).Abs() > time.Minute {
		t.Fatal(next)
	}
}

func TestACircleThroughSeveralFilesIsRefused(t *testing.T) {
	_, err := load(t, map[string]string{
		"gateway.yaml":    "routines: [{id: a, steps: [{run: b}]}]",
		"routines/b.yaml": "steps:\n- {wait: 1s}\n- {if: {device: lamp, is: {on: true}}, then: [{run: a}]}",
	})
	if err == nil || !strings.HasSuffix(err.Error(), "b.yaml:3: these routines run each other in a circle: a, then b, then a") {
		t.Fatal(err)
	}
}
