package discover

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"readback/devices"
	"readback/drivers/mqtt"
)

// hottestCelsius is above any room's limit in °C, and below any in °F.
const hottestCelsius = 60

func (m *importer) climate() {
	m.device.Kind = devices.Thermostat
	m.cfg.Mapping = m.mapping("temperature_command_topic", "temperature_state_topic", "temperature_state_template", "value_template")
	if m.cfg.CommandTopic == "" {
		m.err = errors.New("it is a climate entity without a single target temperature")
		return
	}
	step := m.number("temp_step", 0)
	switch unit := m.text("temperature_unit"); {
	case unit == "F":
		m.cfg.Format = "fahrenheit"
	case unit == "" && m.number("max_temp", 0) > hottestCelsius:
		m.err = errors.New("it does not name its unit, and its range does not fit a room in °C; map it by hand with the mqtt driver")
	case step >= 0.1:
		m.device.Step = math.Min(step, 1)
	}
	m.climateMode()
	if room := m.mapping("", "current_temperature_topic", "current_temperature_template", "value_template"); room.StateTopic != "" {
		m.add(devices.Temperature, room)
	}
}

// climateMode leaves out a mode that could not be mapped, since the target is of use without it.
func (m *importer) climateMode() {
	part := importer{entity: m.entity}
	mode := part.mapping("mode_command_topic", "mode_state_topic", "mode_state_template", "value_template")
	listed := decode[[]string](m.entity["modes"])
	mode.Values = map[string]string{}
	for _, name := range []string{devices.HVACOff, devices.HVACHeat, devices.HVACCool, devices.HVACAuto} {
		if listed == nil || slices.Contains(listed, name) {
			mode.Values[name] = name
		}
	}
	switch {
	case mode.CommandTopic == "" || len(mode.Values) == 0:
	case part.err != nil || !m.standsApart(mode):
		m.device.Note = "Its mode is left out, as it has no plain topics of its own."
	default:
		m.add(devices.HVACMode, mode)
	}
}

// standsApart reports whether a further property can be sent and read without being taken for the first.
func (m *importer) standsApart(other mqtt.Mapping) bool {
	return other.CommandTopic != m.cfg.CommandTopic && (other.StateTopic != "" || m.cfg.StateTopic == "")
}

func (m *importer) tilt() {
	part := importer{entity: m.entity}
	tilt := part.mapping("tilt_command_topic", "tilt_status_topic", "tilt_status_template")
	tilt.Range = []float64{m.number("tilt_min", 0), m.number("tilt_max", 100)}
	switch {
	case tilt.CommandTopic == "":
	case part.err != nil || !m.standsApart(tilt) || m.flag("tilt_optimistic"):
		m.device.Note = cmp.Or(m.device.Note, "Its tilt is left out, as it cannot be read back plainly.")
	default:
		m.add(devices.Tilt, tilt)
	}
}
