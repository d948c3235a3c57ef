package chaos

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"readback/internal/catalog"
	"readback/internal/lab/scenario"
	"readback/internal/lab/scenario/oracle"
	"readback/reconcile"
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
	report := mustRun(t, campaign(string(House), Whole, 2*WritesPerSeed))
	for _, finding := range report.Findings {
		t.Errorf("gateway sim chaos --writes %d --seed %d: %s", WritesPerSeed, finding.Seed, finding.Violation)
	}
	if report.Sent < WritesPerSeed/2 || report.Starts < 50 || report.Rescued == 0 || len(report.Outcomes) < 5 {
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
		{TrustTheAck, lamp, 1000, oracle.FalseVerified},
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

func TestHouseHasEveryDriver(t *testing.T) {
	cfg, err := campaign(string(House), Whole, 1).config()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range catalog.Types() {
		used := slices.ContainsFunc(cfg.House.Units, func(u reconcile.Unit) bool { return strings.HasPrefix(u.Wiring, name+" ") })
		if !used && name != "virtual" { // which has no truth apart from its word
			t.Errorf("house.yaml has no device with the driver %s", name)
		}
	}
	if !reflect.DeepEqual(generate(cfg.House, 7, 100), generate(cfg.House, 7, 100)) {
		t.Error("one seed gave two scenarios")
	}
}
