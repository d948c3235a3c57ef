package chaos

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"readback/internal/catalog"
	"readback/internal/lab/scenario"
	"readback/internal/lab/scenario/oracle"
)

func campaign(house string, variant Variant, writes int) Campaign {
	return Campaign{Config: []byte(house), Path: "house.yaml", Seed: 1, Writes: writes, Variant: variant, Jobs: 2}
}

func mustRun(t *testing.T, c Campaign) Report {
	t.Helper()
	report, err := c.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestPromisesHold(t *testing.T) {
	t.Parallel()
	report := mustRun(t, Campaign{Seed: 1, Writes: 3 * WritesPerSeed, Variant: Whole, Jobs: 2})
	for _, finding := range report.Findings {
		t.Errorf("gateway sim chaos --writes %d --seed %d: %s", WritesPerSeed, finding.Seed, finding.Violation)
	}
	if report.Sent < WritesPerSeed/2 || report.Starts < 50 || min(report.Rescued, report.Answers) == 0 || len(report.Outcomes) < 5 {
		t.Errorf("too little happened to prove anything: %+v", report.Figures)
	}
}

// The small houses make a fault and a write meet sooner.
const (
	lamp = `devices: [{id: lamp, kind: light, driver: {type: tasmota, topic: a}}]`
	tank = `devices:
  - {id: fill, kind: valve, driver: {type: tasmota, topic: a}, safety: {max_on: 20s, excludes: [{device: drain, is: {open: true}}]}}
  - {id: drain, kind: valve, driver: {type: tasmota, topic: b}, safety: {max_on: 20s}}`
	feeder = `devices: [{id: feeder, kind: dispenser, driver: {type: tasmota, topic: a, counter: 1, pulse: 100ms}, verify: {timeout: 2s},
  safety: {budget: 50 portions/1m}}]`
)

func TestOracleNoticesEachMissingPart(t *testing.T) {
	for _, test := range []struct {
		variant Variant
		house   string
		writes  int
		want    oracle.Breach
	}{
		{NoReread, lamp, 300, oracle.FalseVerified},
		{SendAndAssume, lamp, 300, oracle.FalseVerified},
		{TrustTheAck, lamp, 3000, oracle.FalseVerified},
		{NoAtomicInterlock, tank, 1000, oracle.LimitBroken},
		{NoSync, feeder, 2000, oracle.OneShotRepeated},
	} {
		t.Run(string(test.variant), func(t *testing.T) {
			t.Parallel()
			if report := mustRun(t, campaign(test.house, test.variant, test.writes)); report.Breaches[test.want] == 0 {
				t.Errorf("no %s was found: %+v", test.want, report.Figures)
			}
			if report := mustRun(t, campaign(test.house, Whole, test.writes)); report.Failing > 0 {
				t.Errorf("the whole gateway fails the same seeds: %v", report.Findings)
			}
		})
	}
}

func TestFindingIsReproducedByItsScenario(t *testing.T) {
	t.Parallel()
	c := campaign("mqtt: {username: me, password: hunter2}\n"+lamp, NoReread, 100)
	report := mustRun(t, c)
	if len(report.Findings) == 0 {
		t.Fatal("nothing was found")
	}
	text, err := c.Reproduce(t.Context(), report.Findings[0])
	if err != nil {
		t.Fatal(err)
	}
	s, err := scenario.Parse("found.yaml", []byte(text), "")
	if err != nil || len(s.Steps) > 20 || strings.Contains(text, "hunter2") {
		t.Fatalf("%v in:\n%s", err, text)
	}
	for variant, fails := range map[Variant]bool{NoReread: true, Whole: false} {
		if result, err := scenario.Run(t.Context(), s, scenario.Options{Alter: variant.Alter}); err != nil || (result.Failure != nil) != fails {
			t.Errorf("as %s: %v, %+v in:\n%s", variant, err, result.Failure, text)
		}
	}
}

func TestTheHousesAreSoundAndHaveEveryDriver(t *testing.T) {
	used, houses := map[string]bool{"virtual": true}, map[string]bool{} // a virtual device has no truth apart from its word
	for seed := range uint64(200) {
		cfg, err := Campaign{}.config(seed)
		if err != nil {
			t.Fatalf("seed %d: %v in\n%s", seed, err, drawHouse(seed))
		}
		houses[string(drawHouse(seed))] = true
		for _, unit := range cfg.House.Units {
			driver, _, _ := strings.Cut(unit.Wiring, " ")
			used[driver] = true
		}
		if !bytes.Equal(drawHouse(seed), drawHouse(seed)) || !reflect.DeepEqual(generate(cfg.House, seed, 50), generate(cfg.House, seed, 50)) {
			t.Errorf("seed %d gave two scenarios", seed)
		}
	}
	if drivers := slices.Sorted(maps.Keys(used)); !slices.Equal(drivers, catalog.Types()) || len(houses) != 200 {
		t.Errorf("%d different houses have the drivers %v", len(houses), drivers)
	}
}
