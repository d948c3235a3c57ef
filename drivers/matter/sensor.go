package matter

import (
	"encoding/json"
	"math"
	"slices"

	"readback/devices"
	mc "readback/internal/transport/matterconn"
)

// reading is one thing that a sensor may tell.
type reading struct {
	classes   []string
	cluster   mc.Cluster
	attribute uint32
	// convert gives the class's own unit, or 1 and 0 for a flag.
	convert func(float64) float64
}

func over(divisor float64) func(float64) float64 {
	return func(n float64) float64 { return math.Round(n/divisor*1000) / 1000 }
}

func isSet(n float64) float64 { return devices.Bool(n != 0).Number() }

// isClear is for a contact, which is true while shut. A door's or a window's value is true while open.
func isClear(n float64) float64 { return 1 - isSet(n) }

func lux(n float64) float64 {
	return isSet(n) * math.Round(math.Pow(10, (min(n, math.MaxUint16)-1)/10000)*10) / 10
}

// readings are tried in order for a sensor whose class is none of theirs.
var readings = []reading{
	{[]string{"leak", "moisture", "rain", "contact"}, mc.BooleanState, 0, isSet},
	{[]string{"door", "window"}, mc.BooleanState, 0, isClear},
	{[]string{"occupancy", "motion", "presence"}, mc.Occupancy, 0, func(bits float64) float64 { return float64(int(bits) & 1) }},
	{[]string{"smoke"}, mc.SmokeAlarm, 1, isSet},
	{[]string{"co", "carbon_monoxide"}, mc.SmokeAlarm, 2, isSet},
	{[]string{"temperature"}, mc.Temperature, 0, over(100)},
	{[]string{"temperature"}, mc.Thermostat, 0, over(100)},
	{[]string{"humidity"}, mc.Humidity, 0, over(100)},
	{[]string{"illuminance"}, mc.Illuminance, 0, lux},
	{[]string{"flow"}, mc.Flow, 0, over(0.6)}, // from tenths of a cubic metre an hour
	{[]string{"pressure"}, mc.Pressure, 0, over(1)},
	{[]string{"carbon_dioxide"}, mc.CarbonDioxide, 0, over(1)},
	{[]string{"pm25"}, mc.FineDust, 0, over(1)},
	{[]string{"power"}, mc.Electrical, 8, over(1000)},
	{[]string{"voltage"}, mc.Electrical, 4, over(1000)},
	{[]string{"current"}, mc.Electrical, 5, over(1000)},
	{[]string{"battery"}, mc.PowerSource, 12, over(2)},
}

// units has those of the classes that are commonly told in others.
var units = map[string]string{"temperature": "°C", "flow": "L/min", "pressure": "hPa", "power": "W", "voltage": "V", "current": "A"}

func sensorCodec(e endpoint) (codec, bool) {
	isFlag := e.device.Properties[0].Type == devices.TypeBool
	fitting := slices.DeleteFunc(slices.Clone(readings), func(r reading) bool { return !slices.Contains(r.classes, e.device.Class) })
	switch {
	case len(fitting) > 0:
	case isFlag:
		fitting = readings[:1]
	default:
		fitting = readings
	}
	i := slices.IndexFunc(fitting, func(r reading) bool { return len(e.present(e.path(r.cluster, r.attribute))) > 0 })
	if i < 0 {
		return codec{}, false
	}
	r := fitting[i]
	path := e.path(r.cluster, r.attribute)
	return codec{paths: []mc.Path{path}, decode: func(v mc.Values) (devices.Observation, error) {
		n, err := need(v, path, "value")
		value := devices.Number(r.convert(n))
		if isFlag {
			value = devices.Bool(value.Number() != 0)
		}
		return devices.Observation{State: devices.State{devices.Measured: value}}, err
	}}, true
}

// pressOf names the press that an event of a switch ends, if it ends one. A switch sends several events for
// each, and which of them is the last depends on its features.
func pressOf(e endpoint, event *mc.Event) string {
	const latched, initialPress, longPress, shortRelease, longRelease, counted = 0, 1, 2, 3, 4, 6
	const canRelease, canCount = 4, 16
	counts, releases := e.can(mc.Switch, canCount), e.can(mc.Switch, canRelease)
	switch event.ID {
	case latched:
		return devices.PressSingle
	case longPress:
		return devices.PressHold
	case longRelease:
		return devices.PressRelease
	case initialPress, shortRelease:
		if !counts && releases == (event.ID == shortRelease) {
			return devices.PressSingle
		}
	case counted:
		var data struct {
			Count int `json:"totalNumberOfPressesCounted"`
		}
		_ = json.Unmarshal(event.Data, &data) // without a count it is no press
		return map[int]string{1: devices.PressSingle, 2: devices.PressDouble, 3: devices.PressTriple}[data.Count]
	}
	return ""
}
