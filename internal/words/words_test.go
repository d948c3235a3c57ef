package words

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"readback/devices"
)

func constants(t *testing.T, file, pattern string) (values []string) {
	source, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(source, -1) {
		values = append(values, string(match[1]))
	}
	if len(values) < 10 {
		t.Fatalf("%s has only %v", file, values)
	}
	return values
}

func TestEachRuleAndEachAlertHasItsWordsInBothLanguages(t *testing.T) {
	valve := devices.Device{ID: "v", Name: "Tap", Aliases: []string{"水阀"}, Kind: devices.Valve, Properties: devices.Valve.Specs()}
	english := Speaker{Now: time.Now(), Device: func(string) devices.Device { return valve }}
	chinese := english
	chinese.Language = Chinese
	check := func(what, en, zh string) {
		if strings.Contains(en, "not allowed") || en == "" || strings.ContainsAny(en, "{_=") || zh == "" || regexp.MustCompile(`[a-zA-Z{]`).MatchString(zh) {
			t.Errorf("%s: %q, %q", what, en, zh)
		}
	}
	for _, rule := range constants(t, "../../safety/rules.go", `= "(\w+)"`) {
		r := devices.Receipt{Device: "v", Set: devices.State{devices.Open: devices.Bool(true)}, Outcome: devices.Denied, Rule: rule, Facts: &devices.Facts{}}
		check(rule, english.Receipt(r), chinese.Receipt(r))
	}
	for _, kind := range constants(t, "../../devices/receipt.go", `AlertKind = "(\w+)"`) {
		for _, cleared := range []bool{false, true} {
			if a := (devices.Alert{Kind: devices.AlertKind(kind), Device: "v", Cleared: cleared}); a.Kind != devices.AlertNotice {
				check(kind, english.Alert(a), chinese.Alert(a))
			}
		}
	}
}

func TestTimesAreSaidInTheHomesZone(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	s := Speaker{Now: time.Date(2026, 3, 27, 23, 30, 0, 0, berlin)}
	for utc, want := range map[string]string{
		"2026-03-27T22:45:00Z": "23:45", "2026-03-27T23:15:00Z": "tomorrow 00:15", "2026-03-29T22:00:00Z": "Monday",
		"2026-03-26T08:00:00Z": "yesterday 09:00", "2026-04-20T05:00:00Z": "20 April 07:00", "2027-01-01T05:00:00Z": "1 January 2027 06:00",
	} {
		if at, _ := time.Parse(time.RFC3339, utc); s.Time(at) != want {
			t.Errorf("%s is %q", utc, s.Time(at))
		}
	}
}
