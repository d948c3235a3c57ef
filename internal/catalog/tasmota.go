package catalog

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/tasmota"
	"readback/internal/store/atomicfile"
	"readback/simulators"
	"readback/simulators/tasmotasim"
)

type tasmotaWiring struct{ tasmota.Config }

func (w *tasmotaWiring) Open(env *Env, d devices.Device) (devices.Driver, error) {
	if d.Kind.ReadOnly() {
		return tasmota.New(w.Config, d, env.Bus), nil
	}
	relay := w.actuator(d).Name
	loan := env.tasmota.get(relay, func() *tasmota.Loan {
		if !env.PutsBack || env.DataDir == "" {
			return tasmota.NewLoan(nil)
		}
		name := fmt.Sprintf("%.12x.json", sha256.Sum256([]byte(relay)))
		return tasmota.NewLoan(loanFile(filepath.Join(env.DataDir, "tasmota", name)))
	})
	return tasmota.NewWithLoan(w.Config, d, env.Bus, loan), nil
}

// loanFile holds an owner's PulseTime while the gateway's own is on the device.
type loanFile string

func (f loanFile) Load() []byte {
	data, _ := os.ReadFile(string(f)) // mostly there is none
	return data
}

func (f loanFile) Save(data []byte) {
	if data == nil {
		_ = os.Remove(string(f)) // at worst, the owner's value is put back twice
	} else if os.MkdirAll(filepath.Dir(string(f)), 0o700) == nil {
		_ = atomicfile.Write(string(f), data, 0o600) // memory has it too
	}
}

func (w *tasmotaWiring) Simulate(env *SimEnv, body *simulators.Body) (func(), error) {
	first, last := w.TiltAngles()
	return tasmotasim.Start(tasmotasim.Settings{
		Topic: w.Topic, FullTopic: w.FullTopic, Prefixes: w.Prefixes, StateText: w.StateText,
		Relay: w.Relay, Shutter: w.Shutter, Invert: w.Invert, Sensor: w.SensorPath(), Total: w.TotalPath(),
		ClosedSwitch: w.ClosedSwitch, OpenSwitch: w.OpenSwitch, Counter: w.Counter,
		Light: w.Light, IFan: w.IFan, DeepSleep: w.Sleepy, Button: w.Button, FirstAngle: first, LastAngle: last,
	}, body, env.Wire).Stop, nil
}

func (w *tasmotaWiring) commandFilters(devices.Device) []string {
	group := w.Config
	group.Topic = "tasmotas"
	if w.Base(tasmota.Cmnd) == w.Base(tasmota.Stat) || w.Base(tasmota.Cmnd) == w.Base(tasmota.Tele) {
		return nil // its own retained messages could not be told from commands
	}
	return []string{w.Base(tasmota.Cmnd) + "+", group.Base(tasmota.Cmnd) + "+"}
}

func (w *tasmotaWiring) advise(ctx context.Context, bus drivers.Bus, d devices.Device) []Advice {
	if !minds(d) && d.Kind != devices.Button {
		return nil
	}
	query := func(command string) string {
		question := drivers.Message{Topic: w.Base(tasmota.Cmnd) + command}
		answer, _ := ask(ctx, bus, question, w.Base(tasmota.Stat)+"+", func(fields map[string]devices.Value) bool { return !fields[command].IsZero() })
		return answer[command].String()
	}
	if d.Kind == devices.Button {
		if option := query("SetOption73"); option == "OFF" || (len(w.StateText) == 2 && option == w.StateText[0]) {
			return []Advice{{"its buttons work its relays, and send no presses", "in its console, enter: SetOption73 1"}}
		}
		return nil
	}
	state := map[string]powerOn{"0": staysOff, "1": startsUp, "2": resumes, "3": resumes, "4": startsUp, "5": resumes}[query("PowerOnState")]
	advice := state.judge(d, w.Invert, "in its console, enter: Backlog PowerOnState %s; SetOption0 0", "0", "1")
	on := "ON"
	if len(w.StateText) == 2 {
		on = w.StateText[1]
	}
	if state != powerOnUnknown && (query("ButtonRetain") == on || query("SwitchRetain") == on) {
		advice = append(advice, Advice{"its button or switch leaves retained commands", "in its console, enter: Backlog ButtonRetain 0; SwitchRetain 0"})
	}
	return advice
}
