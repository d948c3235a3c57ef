package devices

import (
	"testing"
	"time"
)

func TestValuesMatchInTheDevicesOwnUnits(t *testing.T) {
	light := Device{Kind: Light, Properties: Light.Specs()}
	cover := Device{Kind: Cover, Properties: Cover.Specs()}
	for _, c := range []struct {
		device    Device
		name      Property
		want, got Value
		matches   bool
	}{
		{light, ColorTemp, Number(6500), Number(6494), true},
		{light, ColorTemp, Number(2700), Number(2750), false},
		{light, Color, Text("#008000"), Text("#00ff00"), true},
		{light, Color, Text("#ff0000"), Text("#ff4000"), false},
		{light, Brightness, Number(50), Number(51), false},
		{light, On, Bool(false), Value{}, false},
		{light, On, Bool(true), Number(1), false},
		{cover, Position, Number(50), Number(52), true},
		{cover, Position, Number(0), Number(1), false},
	} {
		if got := c.device.Matches(State{c.name: c.want}, State{c.name: c.got}); got != c.matches {
			t.Errorf("%s %s against %s: %v", c.name, c.want, c.got, got)
		}
	}
}

func TestALevelImpliesOnOrOff(t *testing.T) {
	valve := Device{Kind: Valve, Properties: Valve.Specs()}
	for level, want := range map[float64]string{0: "open=false", 30: "open=true position=30"} {
		if got, err := valve.Target(State{Position: Number(level)}); err != nil || got.String() != want {
			t.Errorf("%g: %s, %v", level, got, err)
		}
	}
	if _, err := valve.Target(State{Open: Bool(false), Position: Number(30)}); err == nil {
		t.Error("a start could pass for a stop")
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1h30m": 90 * time.Minute, "30 Min": 30 * time.Minute, "1.5 days": 36 * time.Hour, "250ms": 250 * time.Millisecond,
		"": -1, "30": -1, "-1m": -1, "1m x": -1, "99999999999h": -1, "4000 days": -1,
	} {
		if got, err := ParseDuration(text); (err != nil) != (want < 0) || got != max(want, 0) {
			t.Errorf("%q: %s, %v", text, got, err)
		}
	}
}
