package scenario_test

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"readback/internal/lab/scenario"
)

func runFiles(t *testing.T, pattern string) {
	files, _ := filepath.Glob(pattern)
	if len(files) == 0 {
		t.Fatal("no scenario matches", pattern)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			s, err := scenario.Load(file, "")
			if err != nil {
				t.Fatal(err)
			}
			if result := run(t, s); result.Failure != nil {
				t.Error(result.Report())
			}
		})
	}
}

func TestExamples(t *testing.T) { runFiles(t, "../../../configs/scenarios/*.yaml") }

func TestRegressions(t *testing.T) { runFiles(t, "testdata/*.yaml") }

func run(t *testing.T, s *scenario.Scenario) scenario.Result {
	t.Helper()
	result, err := scenario.Run(t.Context(), s, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// house is four lines long, so the first step is on line 5.
const house = `config:
  devices: [{id: lamp, kind: light, driver: {type: tasmota, topic: a}}, {id: toy, kind: light, driver: {type: virtual}}]
name: "a <test>"
steps:
`

func parse(steps string) (*scenario.Scenario, error) {
	return scenario.Parse("s.yaml", []byte(house+steps), "")
}

func TestEachExpectationCanFail(t *testing.T) {
	for step, want := range map[string]string{
		`{set: lamp on=true, expect: {outcome: failed}}`:                       "+ outcome: verified",
		`{set: lamp on=true, expect: {outcomes: {verified: 2}}}`:               "+ verified: 1",
		`{set: lamp on=true, expect: {outcome: verified, rule: rate}}`:         "+ rule: none",
		`{set: lamp on=true, expect: {evidence: witnessed}}`:                   "+ evidence: reported",
		`{set: lamp on=true, expect: {attempts: 0}}`:                           "+ attempts: 1",
		`{set: lamp on=true, expect: {reason: stuck}}`:                         "+ reason: none",
		`{set: lamp on=true, expect: {error: no}}`:                             "- error: no",
		`{set: lamp on=true, expect: {truly: lamp on=false}}`:                  "+ truly: lamp on=true",
		`{set: toy on=true, expect: {truly: toy on=false}}`:                    "+ truly: toy on=true",
		`{set: lamp on=true, expect: {shown: lamp on=false}}`:                  "+ shown: lamp on=true",
		`{set: lamp on=true, expect: {starts: {lamp: 0}}}`:                     "+ starts of lamp: 1",
		`{set: lamp on=true, expect: {pulses: {lamp: 1}}}`:                     "+ pulses of lamp: 0",
		`{set: lamp on=true, expect: {events: {lamp: []}}}`:                    "+ events of lamp: [on=true by write]",
		`{set: lamp on=true, expect: {events: {lamp: [on=true by external]}}}`: "+ events of lamp: [on=true by write]",
		`{emergency: stop, expect: {alerts: []}}`:                              "+ alerts: [estop]",
		`{say: turn on the lamp, expect: {reply: banana}}`:                     "- reply: banana",
		`{say: colourless green ideas}`:                                        "+ outcome: declined",
		"{fault: lamp stuck}\n- {set: lamp on=true}":                           "+ outcome: failed",
		"{gateway: stop}\n- {set: lamp on=true}":                               "+ error: the gateway is not running; start it with: gateway: start",
		`{approve: lamp}`:                                                      "+ error: no write to lamp waits for approval",
	} {
		s, err := parse("- " + step + "\n- wait: 1s")
		if err != nil {
			t.Fatal(err)
		}
		if f := run(t, s).Failure; f == nil || f.Line != 5+strings.Count(step, "\n") || !slices.Contains(f.Diff, want) {
			t.Errorf("%s: got %+v, want %q", step, f, want)
		}
	}
}

func TestMistakesAreNamedWithTheirLines(t *testing.T) {
	for step, want := range map[string]string{
		`{set: lampe on=true}`:                    `did you mean "lamp"`,
		`{sett: lamp on=true}`:                    `did you mean "set"`,
		`{set: lamp on}`:                          "name=value",
		`{set: lamp on=true, wait: 1s}`:           "set and wait",
		`{set: lamp on=true, as: cat}`:            "as cannot be",
		`{set: lamp on=true, times: 99999}`:       "times must be",
		`{fault: lamp}`:                           "name the fault",
		`{fault: lamp sad}`:                       "there is no fault",
		`{fault: toy stuck}`:                      "virtual",
		`{press: lamp open=true}`:                 "no property",
		`{wait: 99d}`:                             "at most 31 days",
		`{until: noon}`:                           "time of day",
		`{clock: 2h}`:                             "like +2h",
		`{gateway: explode}`:                      "gateway cannot be",
		`{network: {lose: 200}}`:                  "0 to 100",
		`{wait: 1s, expect: {outcome: verified}}`: "in the step that asks",
		`{wait: 1s, expect: {}}`:                  "expects nothing",
		`{expect: {events: {lamp: [of=true]}}}`:   "no property",
		`{say: hello, model: [{with: {a: 1}}]}`:   "a call",
		`{as: agent}`:                             "does nothing",
	} {
		if _, err := parse("- " + step); err == nil || !strings.HasPrefix(err.Error(), "s.yaml:5: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", step, err, want)
		}
	}
	_, err := scenario.Parse("s.yaml", []byte("steps: [wait: 1s]\nconfig:\n\n  devices:\n\n    - {id: a, kind: lihgt, driver: {type: virtual}}"), "")
	if err == nil || !strings.HasPrefix(err.Error(), "s.yaml:6: unknown kind") {
		t.Errorf("a mistake in an inline config: %v", err)
	}
}

func TestJUnit(t *testing.T) {
	var results []scenario.Result
	for _, step := range []string{"- set: lamp on=true", "- expect: {truly: lamp on=true}"} {
		s, err := parse(step)
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, run(t, s))
	}
	var file bytes.Buffer
	var read struct {
		Suite struct {
			Failures int `xml:"failures,attr"`
			Cases    []struct {
				Name    string `xml:"name,attr"`
				Failure string `xml:"failure"`
			} `xml:"testcase"`
		} `xml:"testsuite"`
	}
	if err := errors.Join(scenario.WriteJUnit(&file, results), xml.Unmarshal(file.Bytes(), &read)); err != nil {
		t.Fatal(err)
	}
	cases := read.Suite.Cases
	if read.Suite.Failures != 1 || len(cases) != 2 || cases[0].Name != "a <test>" || cases[0].Failure != "" || !strings.Contains(cases[1].Failure, "s.yaml:5") {
		t.Errorf("got %s", file.String())
	}
}

func TestInterruptEndsARun(t *testing.T) {
	s, err := parse("- wait: 30d")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := scenario.Run(ctx, s, scenario.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
