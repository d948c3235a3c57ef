//go:build interop

package zigbee_test

import (
	"fmt"
	"slices"

	"readback/devices"
	"readback/internal/lab/rig/rigtest"
)

// thermostatMoves try every mode, since a model may number them in its own way.
func (s *subject) thermostatMoves() (healthy, stuck []move) {
	e := s.actuator
	key := "current_heating_setpoint"
	if slices.Contains(s.Settable, e.key("occupied_heating_setpoint")) {
		key = "occupied_heating_setpoint"
	}
	target := func(degrees float64) move { return move{fmt.Sprint("target=", degrees), key, devices.Number(degrees)} }
	mode := func(word string) move { return move{"mode=" + word, "system_mode", devices.Text(word)} }
	healthy = []move{target(22 + max(e.Step, 0.5))}
	if modes := e.wiring.Modes; len(modes) > 1 {
		for _, word := range modes {
			healthy = append(healthy, mode(word))
		}
		for _, word := range modes[:len(modes)-1] {
			stuck = append(stuck, mode(word))
		}
	}
	// The stand-in begins at 18, which an attribute that the model does not use would still hold.
	return healthy, append(stuck, target(18))
}

// checkRoom compares the temperature of a thermostat that answers with the converters'.
func (b *batch) checkRoom(s *subject) {
	if !slices.Contains(s.actuator.Properties, devices.Temperature) {
		return
	}
	status, _ := b.hub.Engine.Read(b.t.Context(), rigtest.Owner, s.actuator.ID)
	truth := call[devices.Value](b, "/truth?device=%d&key=%s", s.index, s.actuator.key("local_temperature"))
	if read := status.State[devices.Temperature]; status.Fresh && !read.IsZero() && read != truth {
		s.wrong("its room has %s °C, and reads %s", truth, read)
	}
}
