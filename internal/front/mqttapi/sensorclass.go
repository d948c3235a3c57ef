package mqttapi

import (
	"cmp"
	"slices"
)

// sensorUnits has the units that Home Assistant takes for each class of number. It refuses a sensor with another.
var sensorUnits = map[string][]string{
	"temperature": {"°C", "°F", "K"}, "humidity": {"%"}, "moisture": {"%"}, "battery": {"%"}, "illuminance": {"lx"},
	"power": {"W", "kW"}, "voltage": {"V", "mV"}, "current": {"A", "mA"}, "weight": {"g", "kg"},
	"pressure": {"Pa", "hPa", "kPa", "mbar", "bar", "psi"}, "carbon_dioxide": {"ppm"}, "volume_flow_rate": {"L/min", "m³/h", "gal/min"},
}

// sensorClass is Home Assistant's class for a measurement, or "" if it has none with that unit.
func sensorClass(class, unit string) string {
	class = cmp.Or(map[string]string{"flow": "volume_flow_rate", "co2": "carbon_dioxide", "soil_moisture": "moisture"}[class], class)
	if !slices.Contains(sensorUnits[class], unit) {
		return ""
	}
	return class
}

// total is a second entity for a meter's total, which the energy and water dashboards can use.
func (e entity) total(unit string) entity {
	e.Name, e.UniqueID, e.Unit = new("Total"), e.UniqueID+"-total", unit
	e.ValueTemplate, e.StateClass = "{{ value_json.total | default('None') }}", "total_increasing"
	e.DeviceClass = map[string]string{"kWh": "energy", "Wh": "energy", "L": "water"}[unit]
	return e
}
