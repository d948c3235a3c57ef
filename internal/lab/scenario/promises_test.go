package scenario_test

import (
	"context"
	"slices"
	"testing"

	"readback/devices"
	"readback/internal/lab/rig"
	"readback/internal/lab/scenario"
	"readback/internal/lab/scenario/oracle"
	"readback/reconcile"
	"readback/safety"
)

const guardedHouse = `
promises: true
config:
  home: {timezone: UTC}
  devices:
    - id: hose
      kind: valve
      driver: {type: tasmota, topic: hose}
      safety: {max_on: 2m, rate: 3/1h, min_off: 1m, hours: "08:00-10:00", budget: 150s/1h}
    - {id: pump, preset: pump, driver: {type: tasmota, topic: pump}, safety: {max_on: 5m, requires: [{device: hose, is: {open: true}}]}}
    - {id: mixer, kind: motor, properties: [on, speed], driver: {type: tasmota, topic: mixer}, safety: {max_on: 1m, range: {speed: [10, 100]}, max_step: {speed: 40}}}
    - {id: leak, kind: sensor, class: leak, driver: {type: tasmota, topic: leak, sensor: Switch1}}
  trips: [{id: leak, when: {device: leak, is: {value: true}}, stop: [hose]}]
steps: `

// forgetRules gives the gateway a config without limits. The oracle keeps the true one.
func forgetRules(r *rig.Rig) {
	cfg := *r.Options.Config
	cfg.House.Trips, cfg.House.Units = nil, slices.Clone(cfg.House.Units)
	for i := range cfg.House.Units {
		cfg.House.Units[i].Limits = safety.Limits{}
	}
	r.Options.Config = &cfg
}

// edited is a journal that gets each entry changed.
type edited struct {
	reconcile.Journal
	edit func(*reconcile.Entry)
}

func (j edited) Append(entry reconcile.Entry) reconcile.Commit {
	j.edit(&entry)
	return j.Journal.Append(entry)
}

func editEntries(edit func(*reconcile.Entry)) func(*rig.Rig) {
	return func(r *rig.Rig) {
		outer := r.Options.WrapJournal
		r.Options.WrapJournal = func(j reconcile.Journal) reconcile.Journal { return edited{outer(j), edit} }
	}
}

var (
	forgetState = editEntries(func(e *reconcile.Entry) { e.Saves = nil })
	dropClosing = editEntries(func(e *reconcile.Entry) {
		e.Notices = slices.DeleteFunc(e.Notices, func(n reconcile.Notice) bool {
			return n.Event != nil && n.Event.Changes[devices.Open].From.Bool()
		})
	})
)

// editOutcomes has the gateway's verified writes of one kind end otherwise.
func editOutcomes(move safety.Move, outcome devices.Outcome) func(*rig.Rig) {
	return editEntries(func(e *reconcile.Entry) {
		for i, record := range e.Records {
			if record.Move == move && record.Receipt.Outcome == devices.Verified {
				e.Records[i].Receipt.Outcome = outcome
			}
		}
	})
}

// eager is a driver that switches its device on when it starts.
type eager struct {
	devices.Driver
	device devices.Device
}

func (d eager) Start(report func(devices.Observation)) error {
	if d.device.Kind == devices.Valve {
		_ = d.Write(context.Background(), devices.Command{Set: devices.State{devices.Open: devices.Bool(true)}})
	}
	return d.Driver.Start(report)
}

func openAtStart(r *rig.Rig) {
	r.Options.WrapDriver = func(d devices.Device, inner devices.Driver) devices.Driver { return eager{inner, d} }
}

// liar is a driver that reads every valve as open.
type liar struct{ devices.Driver }

func (d liar) Read(ctx context.Context) (devices.Observation, error) {
	seen, err := d.Driver.Read(ctx)
	if !seen.State[devices.Open].IsZero() {
		seen.State = seen.State.With(devices.State{devices.Open: devices.Bool(true)})
	}
	return seen, err
}

func readAsOpen(r *rig.Rig) {
	r.Options.WrapDriver = func(_ devices.Device, inner devices.Driver) devices.Driver { return liar{inner} }
}

func TestOracleFindsWhatABrokenGatewayDoes(t *testing.T) {
	const open, shut = "{set: hose open=true, background: true}, ", "{set: hose open=false}, "
	const brief = open + "wait: 1s, " + shut + "wait: 70s, "
	for name, test := range map[string]struct {
		steps string
		alter func(*rig.Rig)
		want  oracle.Breach
	}{
		"max_on":          {open, forgetRules, oracle.ShutOffForgotten},
		"by hand":         {"press: hose open=true", forgetRules, oracle.ShutOffForgotten},
		"rate":            {brief + brief + brief + brief, forgetRules, oracle.LimitBroken},
		"min_off":         {open + shut + "wait: 5s, " + brief, forgetRules, oracle.LimitBroken},
		"hours":           {"clock: +3h, wait: 1m, " + brief, forgetRules, oracle.LimitBroken},
		"budget":          {open + "wait: 100s, " + shut + "wait: 70s, " + open + "wait: 100s, " + shut + "wait: 70s, " + brief, forgetRules, oracle.LimitBroken},
		"requires":        {"wait: 1m, {set: pump on=true, background: true}", forgetRules, oracle.LimitBroken},
		"trip":            {"wait: 1m, press: leak value=true, wait: 5s, " + brief, forgetRules, oracle.LimitBroken},
		"hold":            {"hold: hose, gateway: crash, " + brief, forgetState, oracle.LimitBroken},
		"estop":           {"emergency: stop, wait: 10s, gateway: crash, " + brief, forgetState, oracle.LimitBroken},
		"restart":         {open + "gateway: crash", forgetState, oracle.ShutOffForgotten},
		"event":           {brief + brief, dropClosing, oracle.EventLost},
		"max_step":        {"{set: mixer on=true speed=90, background: true}, wait: 5s", forgetRules, oracle.LimitBroken},
		"range":           {"{set: mixer on=true speed=5, background: true}, wait: 5s", forgetRules, oracle.LimitBroken},
		"denied stop":     {brief, editOutcomes(safety.Stop, devices.Denied), oracle.StopHeldUp},
		"superseded stop": {brief, editOutcomes(safety.Stop, devices.Superseded), oracle.StopHeldUp},
		"left pending":    {brief, editOutcomes(safety.Start, devices.Pending), oracle.NeverSettled},
		"answer":          {"wait: 1m, {say: is hose open, asks: {devices: [hose]}, background: true}, wait: 5s", readAsOpen, oracle.FalseAnswer},
		"unasked":         {"wait: 1s", openAtStart, oracle.MovedByItself},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := scenario.Parse("s.yaml", []byte(guardedHouse+"["+test.steps+"]"), "")
			if err != nil {
				t.Fatal(err)
			}
			if whole := run(t, s); whole.Failure != nil {
				t.Errorf("the whole gateway: %s", whole.Report())
			}
			broken, err := scenario.Run(t.Context(), s, scenario.Options{Alter: test.alter})
			if err != nil || broken.Verdict == nil || broken.Verdict.Breaches[test.want] == 0 {
				t.Errorf("no %s: %v, %+v", test.want, err, broken.Failure)
			}
		})
	}
}
