package observed

import (
	"testing"
	"time"

	"readback/devices"
	"readback/reconcile/internal/steady"
)

var (
	noon  = steady.FromTime(time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC))
	meter = devices.Device{Kind: devices.Sensor, Properties: devices.Sensor.Specs(), Traits: devices.Traits{Sleepy: true}}
)

func say(r *Readings, name devices.Property, value float64, at steady.Instant) {
	r.Observe(meter, devices.Observation{State: devices.State{name: devices.Number(value)}, Evidence: devices.Reported}, at)
}

func TestOnePropertyDoesNotRefreshAnother(t *testing.T) {
	r, later := New(meter), noon.Add(time.Hour)
	say(&r, devices.Measured, 1, noon)
	heard := r.Heard()
	say(&r, devices.Total, 2, later)
	if age, since := r.Age(devices.Measured, later), r.Since(heard).State.String(); age != time.Hour || since != "total=2" {
		t.Errorf("the value is %s old, and %s came since", age, since)
	}
}

func TestEvidenceEndsAndTheLastWordStays(t *testing.T) {
	for name, test := range map[string]struct {
		end            func(*Readings)
		word, sinceGap string
	}{
		"a gap":     {(*Readings).Lapse, "value=1", ""},
		"a dispute": {func(r *Readings) { r.Assume(meter, devices.State{devices.Measured: devices.Number(2)}, noon) }, "value=2", "value=2"},
	} {
		r := New(meter)
		say(&r, devices.Measured, 1, noon)
		test.end(&r)
		if word, _ := r.LastWord(); len(r.State()) > 0 || word.String() != test.word || r.SinceGap().String() != test.sinceGap {
			t.Errorf("after %s: evidence %q, last word %q, since the gap %q", name, r.State(), word, r.SinceGap())
		}
	}
}

func TestAReportMayAnswerAnEarlierCommand(t *testing.T) {
	lamp := devices.Device{Kind: devices.Light, Properties: devices.Light.Specs()}
	on := func(is bool) devices.State { return devices.State{devices.On: devices.Bool(is)} }
	var o Outstanding
	for _, is := range []bool{true, false, true} {
		o.Sent(on(is), noon)
	}
	for i, report := range []bool{true, true, false, true} {
		o.Heard(lamp, on(report), nil, noon)
		if inDoubt := o.Contradicts(lamp, on(true), noon); inDoubt != (i < 2) {
			t.Errorf("after report %d, in doubt: %v", i, inDoubt)
		}
	}
}

func TestAGreetingAnswersNoLaterCommand(t *testing.T) {
	lamp := devices.Device{Kind: devices.Light, Properties: devices.Light.Specs()}
	on, off := devices.State{devices.On: devices.Bool(true)}, lamp.Off()
	var o Outstanding
	o.Heard(lamp, off, nil, noon)
	o.Reconnected(noon)
	o.Sent(off, noon)
	o.Sent(on, noon)
	if o.Heard(lamp, on, nil, noon); !o.Contradicts(lamp, on, noon) {
		t.Error("it was taken for the answer")
	}
}
