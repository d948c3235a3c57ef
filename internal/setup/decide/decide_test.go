package decide_test

import (
	"fmt"
	"strings"
	"testing"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/setup/decide"
	"readback/internal/setup/discover"
)

func TestADecisionReplacesEveryGuess(t *testing.T) {
	relay := discover.Entry{Kind: devices.Switch, Risk: devices.Irreversible}
	valve := discover.Entry{Kind: devices.Valve, Safety: &discover.Safety{MaxOn: "none"}}
	gate := discover.Entry{Kind: devices.Cover, Class: "gate"}
	fan := discover.Entry{Kind: devices.Fan, Properties: []devices.Property{devices.On, devices.Speed}}
	for _, test := range []struct {
		found        discover.Entry
		answer, want string
	}{
		{relay, "light", "light/ reversible 0s false"},
		{relay, "switch,essential", "switch/ reversible 0s true"},
		{relay, "appliance,2h", "switch/ irreversible 2h0m0s false"},
		{relay, "pump,essential", "motor/pump irreversible 0s true"},
		{relay, "motor,NONE", "motor/ irreversible 0s false"},
		{fan, "valve,5m", "valve/ irreversible 5m0s false"},
		{valve, "valve,30m", "valve/ irreversible 30m0s false"},
		{gate, "blind", "cover/ reversible 0s false"},
		{gate, "garage", "cover/garage irreversible 0s false"},
		{gate, "machine", "cover/ irreversible 0s false"},
		{valve, "light", "is none of valve, skip"},
		{valve, "valve", "say how long"},
		{valve, "valve,0s", "no time limit"},
		{valve, "valve,essential,1h", "no time limit"},
		{gate, "gate,1m", "takes no time limit"},
	} {
		d := discover.Device{Entry: test.found, Decide: "something"}
		d.ID, d.Undecided, d.Driver = "it", true, []byte(`{"type": "virtual"}`)
		if got := outcome(d, test.answer); !strings.Contains(got, test.want) {
			t.Errorf("%s as %s: %s, want %s", d.Kind, test.answer, got, test.want)
		}
	}
}

// outcome is what the config makes of the decided entry, or the mistake.
func outcome(d discover.Device, answer string) string {
	decision, err := decide.Parse(d, answer)
	if err != nil {
		return err.Error()
	}
	text := discover.Result{Devices: decision.Apply([]discover.Device{d}, d.ID)}.YAML()
	cfg, err := config.Parse("", []byte(text), config.Options{})
	if err != nil {
		return err.Error()
	}
	if strings.Contains(strings.ToLower(text), "decide") {
		return "it is still undecided"
	}
	u := cfg.House.Units[0]
	return fmt.Sprint(u.Device.Kind, "/", u.Device.Class, " ", u.Device.Risk, " ", u.Limits.MaxOn.Limit(), " ", u.Device.Essential)
}
