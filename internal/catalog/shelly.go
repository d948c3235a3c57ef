package catalog

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/shelly"
	"readback/simulators"
	"readback/simulators/shellysim"
)

type shellyWiring struct{ shelly.Config }

func (w *shellyWiring) Open(env *Env, d devices.Device) (devices.Driver, error) {
	return shelly.New(w.Config, d, env.Bus), nil
}

func (w *shellyWiring) Simulate(env *SimEnv, body *simulators.Body) (func(), error) {
	c := w.WithDefaults(body.Device)
	return shellysim.Start(shellysim.Settings{
		Prefix: c.Topic, ID: cmp.Or(c.DeviceID, "shellyplus1-5151ab"), Gen1: c.Gen == 1, Component: c.Component, Channel: c.Channel,
		Invert: c.Invert, Sensor: c.Sensor, Total: c.Total, Sleepy: c.Sleepy, Cooling: c.Cooling,
		ClosedInput: c.ClosedInput, OpenInput: c.OpenInput, CounterInput: c.CounterInput,
		Board: env.shelly.get(c.Topic, func() *shellysim.Board { return &shellysim.Board{} }),
	}, body, env.Wire).Stop, nil
}

func (w *shellyWiring) commandFilters(d devices.Device) []string {
	c := w.WithDefaults(d)
	if c.Gen == 1 {
		channel := fmt.Sprintf("%s/%s/%d", c.Topic, c.Component, c.Channel)
		return []string{channel + "/command/#", channel + "/set"}
	}
	return []string{c.Topic + "/rpc", fmt.Sprintf("%s/command/%s:%d", c.Topic, c.Component, c.Channel)}
}

func (w *shellyWiring) advise(ctx context.Context, bus drivers.Bus, d devices.Device) []Advice {
	c := w.WithDefaults(d)
	if !minds(d) || (c.Component != "switch" && c.Component != "relay") {
		return nil
	}
	type reply struct {
		Result struct {
			InitialState string `json:"initial_state"`
			AutoOn       bool   `json:"auto_on"`
		}
	}
	var answer reply
	if c.Gen != 1 { // Gen1 tells its settings over HTTP only
		source := "readback-" + strings.ToLower(rand.Text()[:10])
		call := fmt.Appendf(nil, `{"id":1,"src":%q,"method":"Switch.GetConfig","params":{"id":%d}}`, source, c.Channel)
		answer, _ = ask(ctx, bus, drivers.Message{Topic: c.Topic + "/rpc", Payload: call}, source+"/rpc", func(reply) bool { return true })
	}
	state := map[string]powerOn{"off": staysOff, "on": startsUp, "restore_last": resumes, "match_input": resumes}[answer.Result.InitialState]
	advice := state.judge(d, c.Invert, "in its settings, set the state after power-on to %s", "off", "on")
	if answer.Result.AutoOn && !d.Essential && !c.Invert {
		advice = append(advice, Advice{"its auto-on timer starts it again after each stop", "switch off auto-on in its timer settings"})
	}
	return advice
}
