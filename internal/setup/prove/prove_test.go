package prove_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/front/api"
	"readback/internal/hub"
	. "readback/internal/lab/rig/rigtest"
	"readback/internal/setup/prove"
	"readback/simulators"
)

const house = `devices:
  - {id: tap, kind: valve, driver: {type: tasmota, topic: secret-tap}, verify: {witness: {device: flow, above: 1}}, safety: {max_on: 10m, min_off: 20s}}
  - {id: flow, kind: sensor, class: flow, driver: {type: mqtt, state_topic: flow, read: {topic: flow/get}}}
  - {id: drip, kind: valve, driver: {type: tasmota, topic: drip}, safety: {max_on: 10m}}
  - {id: main, preset: main_shutoff, driver: {type: tasmota, topic: main}}
  - {id: freezer, kind: switch, undecided: true, driver: {type: tasmota, topic: freezer}}
  - {id: blind, kind: cover, driver: {type: tasmota, topic: blind}}
  - {id: radiator, kind: thermostat, safety: {range: {target: [10, 18]}}, driver: {type: shelly, topic: radiator}}
  - {id: bell, kind: button, driver: {type: tasmota, topic: bell}}
`

type inProcess struct{ http.Handler }

func (p inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	p.ServeHTTP(answer, r)
	return answer.Result(), nil
}

// script answers each question by the first of its words that it knows, and otherwise with the first choice.
type script map[string]func() string

func (script) Tell(string) {}

func (s script) Ask(_ context.Context, question string, choices ...string) (string, error) {
	for part, answer := range s {
		if strings.Contains(question, part) {
			if said := answer(); said != "" {
				return said, nil
			}
			return "", io.EOF
		}
	}
	if choices[0] == prove.Done {
		return prove.Skip, nil
	}
	return choices[0], nil
}

func say(answer string) func() string { return func() string { return answer } }

func run(h *House, id string, person script, want string) hub.Proof {
	h.T.Helper()
	c := &client.Client{URL: "http://localhost", Token: h.Hub.OwnerToken, HTTP: &http.Client{Transport: inProcess{api.New(h.Hub)}}}
	proof, err := prove.Run(h.T.Context(), c, id, person)
	h.Must(err)
	var got []string
	for _, check := range proof.Checks {
		got = append(got, check.Name+"="+string(check.Result))
	}
	if strings.Join(got, ", ") != want || proof.Passed == (strings.Contains(want, "failed") || strings.Contains(want, "open")) {
		h.T.Fatalf("passed %v: %+v", proof.Passed, proof.Checks)
	}
	return proof
}

func TestAHealthyValveIsProvedAndItsProofFollowsIt(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		var moved []simulators.Mover
		var open bool
		h.Body("tap").Trace(func(trace simulators.Trace) {
			if trace.Truth[devices.Open].Bool() != open {
				open, moved = !open, append(moved, trace.By)
			}
		})
		cutOff := func() string { h.Body("tap").SetFault(simulators.Offline, true); return prove.Done }
		run(h, "tap", script{"cut its power": cutOff}, "reading=passed, move=passed, move=passed, witness=passed, timer=passed, fresh reads=passed")
		h.Truly("tap open=false")
		if moved[len(moved)-1] != simulators.ByTimer {
			t.Errorf("it was moved by %v", moved)
		}
		h.Must(h.Hub.Reload(h.Config(strings.Replace(house, "id: tap", "id: hose", 1))))
		if proofs, _ := h.Hub.Proofs(); !proofs[0].Passed || proofs[2].Passed {
			t.Errorf("%+v", proofs)
		}
	})
}

func TestAValveWithoutABrokerIsProved(t *testing.T) {
	for _, driver := range []string{"type: esphome, host: garden.local, entity: Tap", "type: matter, node: 1"} {
		Run(t, "matter: {url: server}\n"+strings.Replace(house, "type: tasmota, topic: secret-tap", driver, 1), func(_ *testing.T, h *House) {
			cutOff := func() string { h.Body("tap").SetFault(simulators.Offline, true); return prove.Done }
			run(h, "tap", script{"cut its power": cutOff}, "reading=passed, move=passed, move=passed, witness=passed, timer=passed, fresh reads=passed")
			h.Truly("tap open=false")
		})
	}
}

// forgetsTimer is firmware that takes a timer and never runs it.
type forgetsTimer struct{ devices.Driver }

func (d forgetsTimer) Write(ctx context.Context, cmd devices.Command) error {
	if cmd.Timer = 0; len(cmd.Set) == 0 {
		return nil
	}
	return d.Driver.Write(ctx, cmd)
}

func TestATimerThatDoesNotWorkIsFoundAndTheGatewayShutsIt(t *testing.T) {
	RunStopped(t, house, func(t *testing.T, h *House) {
		h.Options.WrapDriver = func(_ devices.Device, d devices.Driver) devices.Driver { return forgetsTimer{d} }
		h.Up()
		proof := run(h, "drip", script{}, "reading=passed, move=passed, move=passed, witness=skipped, timer=failed")
		if h.Truly("drip open=false"); proof.Checks[4].Change != "driver: {timer: false}" {
			t.Errorf("%+v", proof.Checks)
		}
	})
}

func TestWhatThePersonSawOutranksTheReceipt(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		h.Body("drip").SetFault(simulators.Jammed, true)
		run(h, "drip", script{"Did you see": say(prove.No)}, "reading=passed, move=failed")
		if proof := run(h, "blind", script{"Did you see": say(prove.Opposite)}, "reading=passed, direction=failed"); !strings.Contains(proof.Checks[1].Change, "invert") {
			t.Errorf("%+v", proof.Checks)
		}
		h.Truly("blind position=0")
	})
}

func TestNothingMovesWithoutConsentAndAllIsPutBack(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		run(h, "drip", script{"May I": say(prove.No)}, "reading=passed, move=open")
		if len(h.Events("drip")) > 0 {
			t.Error("it moved")
		}
		for id, rest := range map[string]string{"drip": "drip open=false", "main": "main open=true"} {
			run(h, id, script{"Did you see": say("")}, "reading=passed, end=open")
			h.Pass(time.Second)
			h.Truly(rest)
		}
	})
}

func TestWhatIsUndecidedAndOnIsNotMoved(t *testing.T) {
	Run(t, house, func(_ *testing.T, h *House) {
		h.Body("freezer").Press(State("on=true"))
		run(h, "freezer", script{}, "reading=open")
		h.Must(h.Stop())
		h.Truly("freezer on=true")
	})
}

func TestAThermostatIsProvedWithinItsRangeAndPutBack(t *testing.T) {
	Run(t, house, func(_ *testing.T, h *House) {
		run(h, "radiator", nil, "reading=passed, move=passed, move=passed, witness=skipped, fresh reads=skipped")
		h.Truly("radiator target=18")
		run(h, "radiator", script{"Did you see": say("")}, "reading=passed, end=open")
		h.Truly("radiator target=18")
	})
}

func TestAButtonIsProvedByANewPress(t *testing.T) {
	Run(t, house, func(_ *testing.T, h *House) {
		run(h, "bell", script{"Press": func() string { h.Body("bell").Click(devices.PressSingle); return prove.Done }}, "press=passed")
		run(h, "bell", script{"Press": say(prove.Done)}, "press=failed")
		run(h, "bell", nil, "press=open")
	})
}
