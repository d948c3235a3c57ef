package config_test

import (
	"fmt"
	"strings"
	"testing"

	"readback/internal/config"
)

func refusal(t *testing.T, yaml string) string {
	t.Helper()
	_, err := config.Parse("gateway.yaml", []byte(yaml), config.Options{})
	if err == nil {
		t.Fatalf("it was taken: %.300s", yaml)
	}
	return err.Error()
}

func aliasBomb() string {
	bomb := "x-0: &c0 {device: a, above: 1}\n"
	for i := range 12 {
		bomb += fmt.Sprintf("x-%d: &c%[1]d {any: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*c%d,", i), 9))
	}
	return bomb + "devices: [{id: a, kind: sensor, driver: {type: virtual}}]\ntrips: [{id: t, when: *c12, stop: [a]}]"
}

func TestAnAliasBombCostsLittle(t *testing.T) {
	var message string
	if allocations := testing.AllocsPerRun(1, func() { message = refusal(t, aliasBomb()) }); allocations > 1e6 || !strings.Contains(message, "repeats too much") {
		t.Errorf("%g allocations: %.200s", allocations, message)
	}
}

func TestOnlyTheFirstUnknownNamesGetASuggestion(t *testing.T) {
	yaml := "devices:\n"
	for i := range 100 {
		yaml += fmt.Sprintf("  - {id: lamp_%d, kind: light, driver: {type: virtual}, safety: {requires: [{device: lampe_%[1]d, is: {on: true}}]}}\n", i)
	}
	if message := refusal(t, yaml); strings.Count(message, "there is no device") != 100 || strings.Count(message, "did you mean") != 20 {
		t.Errorf("%.3000s", message)
	}
}

func TestContradictionsAreRefused(t *testing.T) {
	const tap = "devices:\n  - {id: tap, kind: valve, driver: {type: tasmota, topic: a}, safety: {max_on: 1m}}\n"
	for more, want := range map[string]string{
		"  - {id: freezer, kind: switch, essential: true, driver: {type: tasmota, topic: a}}":                                      "would switch that off",
		"  - {id: raw, kind: switch, driver: {type: tasmota, topic: a, invert: true}}":                                             "the other way round",
		"  - {id: s, kind: sensor, driver: {type: virtual}}\ntrips: [{id: t, when: {device: s, above: 5, below: 1}, stop: [tap]}]": "above",
	} {
		if message := refusal(t, tap+more); !strings.Contains(message, want) {
			t.Errorf("%s: %s", more, message)
		}
	}
}
