package discover

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"readback/devices"
	"readback/drivers/tasmota"
)

// tasmotaClasses has the class for each key of a sensor that is imported.
var tasmotaClasses = map[string]string{
	"Power": "power", "Temperature": "temperature", "Humidity": "humidity", "Illuminance": "illuminance", "CarbonDioxide": "co2", "Pressure": "pressure",
}

// tasmotaHousekeeping are groups that say nothing about the house.
var tasmotaHousekeeping = []string{"Time", "TempUnit", "PressureUnit", "SpeedUnit", "ESP32"}

func (s *scan) tasmotaSensors(payload []byte, t tasmotaConfig, template Device) {
	groups := decode[struct {
		Sensors map[string]json.RawMessage `json:"sn"`
	}](payload).Sensors
	units := map[string]string{"co2": "ppm", "pressure": decode[string](groups["PressureUnit"])}
	if decode[string](groups["TempUnit"]) == "F" {
		units["temperature"] = "°F"
	}
	var others []string
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		if slices.Contains(tasmotaHousekeeping, group) || strings.HasPrefix(group, "Shutter") {
			continue
		}
		before, cfg := len(s.found), t.config()
		cfg.Sleepy = t.DeepSleep > 0
		values := decode[map[string]json.RawMessage](groups[group])
		for _, key := range slices.Sorted(maps.Keys(tasmotaClasses)) {
			d := template
			d.Kind, d.Class, d.Unit = devices.Sensor, tasmotaClasses[key], units[tasmotaClasses[key]]
			d.Name = sensorName(d.Name, d.Class)
			s.tasmotaReading(d, cfg, group, key, values)
		}
		if len(s.found) == before {
			others = append(others, group)
		}
	}
	if len(others) > 0 {
		s.skip(template.Name, "it does not say what these measure, so add them by hand with sensor and a class: "+strings.Join(others, ", "))
	}
}

// tasmotaReading adds a sensor for a number, or for each in a list, as a meter with several channels has.
func (s *scan) tasmotaReading(d Device, cfg tasmota.Config, group, key string, values map[string]json.RawMessage) {
	if decode[devices.Value](values[key]).Type() == devices.TypeNumber {
		if path := group + "." + key; path != cfg.SensorPath() {
			cfg.Sensor = path
		}
		d.Driver = section("tasmota", cfg)
		s.found = append(s.found, d)
		return
	}
	const maxChannels = 8
	name, channels := d.Name, len(decode[[]float64](values[key]))
	for i := range min(channels, maxChannels) {
		d.Name, cfg.Sensor = fmt.Sprint(name, " ", i+1), fmt.Sprintf("%s.%s.%d", group, key, i)
		if key == "Power" && len(decode[[]float64](values["Total"])) == channels { // else it is that of all together
			cfg.Total = fmt.Sprintf("%s.Total.%d", group, i)
		}
		d.Driver = section("tasmota", cfg)
		s.found = append(s.found, d)
	}
}
