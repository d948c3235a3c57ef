package catalog

import (
	"strings"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/gpio"
	"readback/simulators"
	"readback/simulators/gpiosim"
)

type gpioWiring struct{ gpio.Config }

// Board returns the pins that drivers get: simulated ones in a simulated house, else the machine's own.
func (env *Env) Board() drivers.Board {
	if env.Sim != nil {
		return &env.Sim.gpio
	}
	return gpio.Host()
}

// GPIO returns an encoded section's settings, if it is one of the gpio driver.
func GPIO(encoded string) (*gpio.Config, bool) {
	if !strings.HasPrefix(encoded, "gpio ") {
		return nil, false
	}
	wiring, err := Decode(encoded)
	if w, ok := wiring.(*gpioWiring); ok && err == nil {
		return &w.Config, true
	}
	return nil, false
}

func (w *gpioWiring) Open(env *Env, d devices.Device) (devices.Driver, error) {
	return gpio.New(w.Config, d, env.Board()), nil
}

func (w *gpioWiring) Simulate(env *SimEnv, body *simulators.Body) (func(), error) {
	pins := map[gpio.Pin]gpiosim.Pin{}
	for _, use := range w.Uses(body.Device.Kind) {
		pins[use.Pin] = gpiosim.Pin{Name: string(use.Pin), ActiveLow: use.ActiveLow}
	}
	main := pins[w.Pin]
	if w.PulsePin != "" {
		main = pins[w.PulsePin]
	}
	return env.gpio.Attach(gpiosim.Wiring{
		Main: main, Invert: w.Invert, PWM: pins[w.PWMPin], Forward: pins[w.ForwardPin], Reverse: pins[w.ReversePin],
		Open: pins[w.OpenPin], Closed: pins[w.ClosedPin], Counter: pins[w.CounterPin],
		Latching: w.Latching, Travel: w.Travel.Std(), PulsesPerLitre: w.PulsesPerLitre,
	}, body)
}
