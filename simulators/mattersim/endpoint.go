package mattersim

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"readback/devices"
	"readback/simulators"
)

// endpoint is one body with its clusters.
type endpoint struct {
	Settings
	body *simulators.Body

	mu sync.Mutex
	// echoed is what an optimistic endpoint was told.
	echoed devices.State
	// coloured is false while a lamp shines white.
	coloured bool
}

func newEndpoint(s Settings, body *simulators.Body) *endpoint {
	s.Endpoint = max(s.Endpoint, 1)
	return &endpoint{Settings: s, body: body, coloured: !body.Device.Has(devices.ColorTemp)}
}

// table has attributes by paths such as 6/0, without the endpoint. The zero Value is null.
type table map[string]devices.Value

func rounded(n float64) devices.Value { return devices.Number(math.Round(n)) }

// features is a feature map with the bits that are true.
func features(bits map[int]bool) devices.Value {
	sum := 0
	for bit, has := range bits {
		if has {
			sum += bit
		}
	}
	return devices.Number(float64(sum))
}

// deviceTypes are those of the Matter device library.
var deviceTypes = map[devices.Kind]int{
	devices.Light: 0x100, devices.Switch: 0x10a, devices.Fan: 0x2b, devices.Motor: 0x2b, devices.Valve: 0x42,
	devices.Cover: 0x202, devices.Lock: 0xa, devices.Thermostat: 0x301, devices.Button: 0xf,
}

func (e *endpoint) attributes() attributes {
	e.mu.Lock()
	defer e.mu.Unlock()
	d := e.body.Device
	t := e.clusters(e.body.Output().With(e.echoed))
	if e.Bridged {
		t["57/5"], t["57/17"], t["57/65532"] = devices.Text(e.Name), devices.Bool(!e.body.Has(simulators.Offline)), devices.Number(0)
	}
	all := attributes{}
	for path, value := range t {
		all[fmt.Sprint(e.Endpoint, "/", path)] = encode(value)
		cluster, _, _ := strings.Cut(path, "/")
		all[fmt.Sprint(e.Endpoint, "/", cluster, "/65532")] = encode(cmp.Or(t[cluster+"/65532"], devices.Number(0)))
	}
	if deviceType := cmp.Or(deviceTypes[d.Kind], map[string]int{"leak": 0x43, "door": 0x15}[d.Class]); deviceType != 0 {
		all[fmt.Sprint(e.Endpoint, "/29/0")] = fmt.Appendf(nil, `[{"0":%d,"1":1}]`, deviceType)
	}
	return all
}

func (e *endpoint) clusters(state devices.State) table {
	d := e.body.Device
	switch d.Kind {
	case devices.Fan, devices.Motor:
		speed := cmp.Or(state[devices.Speed], devices.Number(100)).Number() * state[devices.On].Number()
		return table{
			"514/0": rounded(math.Ceil(speed * 3 / 100)), "514/2": rounded(speed), "514/3": rounded(speed),
			"514/11": rounded(devices.Bool(state[devices.Direction].String() == devices.Reverse).Number()), "514/65532": features(map[int]bool{32: d.Has(devices.Direction)}),
		}
	case devices.Valve:
		return e.valve(state)
	case devices.Cover:
		_, moving := e.body.Heading()
		return table{
			"258/10": features(map[int]bool{5: moving}), "258/65532": features(map[int]bool{5: true, 18: d.Has(devices.Tilt)}),
			"258/14": rounded(10000 - 100*state[devices.Position].Number()), "258/15": rounded(10000 - 100*state[devices.Tilt].Number()),
		}
	case devices.Lock:
		if e.body.Has(simulators.Jammed) && state[devices.Locked] != e.body.Truth()[devices.Locked] {
			return table{"257/0": devices.Number(0)}
		}
		return table{"257/0": devices.Number(2 - state[devices.Locked].Number())}
	case devices.Thermostat: // a body has one target, so it offers only heat and auto: with cool too, auto would have two
		target := rounded(100 * state[devices.Target].Number())
		return table{
			"513/0": rounded(100 * state[devices.Temperature].Number()), "513/17": target, "513/18": target,
			"513/28": devices.Number(systemModes[state[devices.HVACMode].String()]), "513/65532": devices.Number(1 | 32),
		}
	case devices.Button:
		return table{"59/0": devices.Number(2), "59/65532": devices.Number(2 | 4 | 8 | 16)}
	case devices.Sensor:
		return sensor(d, state[devices.Measured])
	}
	return e.lamp(state)
}

var systemModes = map[string]float64{devices.HVACOff: 0, devices.HVACAuto: 1, devices.HVACCool: 3, devices.HVACHeat: 4}

func (e *endpoint) valve(state devices.State) table {
	t := table{"129/3": {}, "129/4": devices.Number(state[devices.Open].Number()), "129/9": devices.Number(0)}
	if left := e.body.TimerLeft(); left > 0 {
		t["129/3"] = devices.Number(math.Ceil(left.Seconds()))
	}
	if e.body.Device.Has(devices.Position) {
		t["129/6"], t["129/65532"] = state[devices.Position], devices.Number(2)
	}
	return t
}

func (e *endpoint) lamp(state devices.State) table {
	d, t := e.body.Device, table{"6/0": state[devices.On]}
	if d.Has(devices.Brightness) {
		t["8/0"] = rounded(state[devices.Brightness].Number() * 2.54)
	}
	if !d.Has(devices.Color) && !d.Has(devices.ColorTemp) {
		return t
	}
	t["768/65532"] = features(map[int]bool{1: d.Has(devices.Color), 16: d.Has(devices.ColorTemp)})
	t["768/8"] = features(map[int]bool{2: !e.coloured})
	if color, known := devices.ParseColor(state[devices.Color].String()); known {
		t["768/0"], t["768/1"] = hueOf(color)
	}
	if d.Has(devices.ColorTemp) {
		t["768/7"], t["768/16395"], t["768/16396"] = rounded(1e6/state[devices.ColorTemp].Number()), devices.Number(153), devices.Number(500)
	}
	return t
}

// colorAt walks round the edge of the colour hexagon, and mixes in white. Both arguments go up to 254.
func colorAt(hue, saturation float64) (color devices.RGB) {
	corners := [8][3]float64{{1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 1, 1}, {0, 0, 1}, {1, 0, 1}, {1, 0, 0}, {1, 0, 0}}
	corner, along := math.Modf(min(max(hue, 0), 254) / 254 * 6)
	for i := range color {
		pure := corners[int(corner)][i]*(1-along) + corners[int(corner)+1][i]*along
		color[i] = uint8(math.Round(255 * (1 - (1-pure)*saturation/254)))
	}
	return color
}

// hueOf searches for the nearest of the lamp's own colours.
func hueOf(color devices.RGB) (hue, saturation devices.Value) {
	color = color.Full()
	saturation = rounded(254 * (1 - float64(min(color[0], color[1], color[2]))/255))
	least := math.Inf(1)
	for candidate := range 255 {
		distance := 0.0
		for i, channel := range colorAt(float64(candidate), saturation.Number()) {
			distance += math.Abs(float64(channel) - float64(color[i]))
		}
		if distance < least {
			least, hue = distance, devices.Number(float64(candidate))
		}
	}
	return hue, saturation
}

func sensor(d devices.Device, value devices.Value) table {
	n := value.Number()
	switch d.Class {
	case "door", "window":
		return table{"69/0": devices.Bool(!value.Bool())}
	case "occupancy", "motion", "presence":
		return table{"1030/0": rounded(n)}
	case "smoke":
		return table{"92/1": rounded(2 * n)}
	case "co", "carbon_monoxide":
		return table{"92/2": rounded(2 * n)}
	case "illuminance":
		return table{"1024/0": rounded(max(10000*math.Log10(max(n, 0.5))+1, 0))}
	}
	if value.Type() == devices.TypeBool || slices.Contains([]string{"leak", "moisture", "rain", "contact"}, d.Class) {
		return table{"69/0": devices.Bool(n != 0)}
	}
	type scaled struct {
		path  string
		times float64
	}
	s := cmp.Or(map[string]scaled{
		"humidity": {"1029/0", 100}, "flow": {"1028/0", 0.6}, "pressure": {"1027/0", 1}, "carbon_dioxide": {"1037/0", 1}, "pm25": {"1066/0", 1},
		"power": {"144/8", 1000}, "voltage": {"144/4", 1000}, "current": {"144/5", 1000}, "battery": {"47/12", 2},
	}[d.Class], scaled{"1026/0", 100})
	return table{s.path: rounded(n * s.times)}
}

// switchEvents are those of a switch that counts presses and tells long ones.
func switchEvents(press string) (events []string) {
	const down, up = `"event_id":1,"data":{"newPosition":1}`, `"event_id":3,"data":{"previousPosition":1}`
	count := map[string]int{devices.PressSingle: 1, devices.PressDouble: 2, devices.PressTriple: 3}[press]
	switch press {
	case devices.PressHold:
		return []string{down, `"event_id":2,"data":{"newPosition":1}`}
	case devices.PressRelease:
		return []string{`"event_id":4,"data":{"previousPosition":1}`}
	}
	for range count {
		events = append(events, down, up)
	}
	return append(events, fmt.Sprintf(`"event_id":6,"data":{"previousPosition":1,"totalNumberOfPressesCounted":%d}`, count))
}
