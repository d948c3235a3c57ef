// Package shellysim is Shelly firmware for a simulated body, as seen over MQTT.
package shellysim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"readback/devices"
	"readback/simulators"
)

// Settings are the firmware's own, and say where on it the body hangs.
type Settings struct {
	Prefix, ID string
	Gen1       bool
	Component  string
	Channel    int
	// Invert wires the body to the relay's resting contact, or flips an input.
	Invert bool
	// Sensor and Total are where a sensor's values appear.
	Sensor, Total                        string
	ClosedInput, OpenInput, CounterInput *int
	// Sleepy runs on batteries: it reports, and hears nothing.
	Sleepy bool
	// Uncalibrated is a cover that knows no position.
	Uncalibrated bool
	// Board is shared by the bodies on one device, such as a relay and its meter. Nil is a device of its own.
	Board *Board
	// Cooling is a thermostat of that type.
	Cooling bool
}

// Board joins the bodies on one device, so that one answer shows them all. The zero Board is empty.
type Board struct {
	mu      sync.Mutex
	devices []*Device
}

// on lists the devices that hang on a component, the one that can move it first.
func (b *Board) on(component string) []*Device {
	b.mu.Lock()
	all := slices.Clone(b.devices)
	b.mu.Unlock()
	var actuators, sensors []*Device
	for _, d := range all {
		switch {
		case component != "shelly" && d.components(d.body.Output())[component] == nil:
		case d.body.Device.Kind.ReadOnly():
			sensors = append(sensors, d)
		default:
			actuators = append(actuators, d)
		}
	}
	return append(actuators, sensors...)
}

// object is a JSON object.
type object = map[string]any

// period is how often Gen1 repeats its state, and how often a sleepy device wakes.
const period = 30 * time.Second

// Device is running firmware.
type Device struct {
	Settings
	body    *simulators.Body
	wire    simulators.Wire
	cancels []func()

	mu      sync.Mutex
	white   bool
	repeat  *time.Timer
	flip    *time.Timer
	timer   float64
	timerAt time.Time
	// released is when the relay of a door or dispenser opens again.
	released time.Time
	// These are a button's last press, how many it has had, and its time in hundredths of a second.
	lastEvent           string
	eventCount, eventAt int64
}

// Start connects the firmware.
func Start(settings Settings, body *simulators.Body, wire simulators.Wire) *Device {
	d := &Device{Settings: settings, body: body, wire: wire, white: body.Device.Has(devices.ColorTemp)}
	d.Board = cmp.Or(d.Board, &Board{})
	d.Board.mu.Lock()
	d.Board.devices = append(d.Board.devices, d)
	d.Board.mu.Unlock()
	d.cancels = []func(){body.Watch(d.notice)}
	switch {
	case d.Sleepy:
	case d.Gen1:
		d.listenGen1()
	default:
		d.cancels = append(d.cancels, wire.Listen(d.Prefix+"/rpc", d.receiveCall))
	}
	d.send("online", !d.Sleepy, true)
	if d.Gen1 || d.Sleepy {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.repeat = time.AfterFunc(100*time.Millisecond, d.repeatState)
	}
	return d
}

// Stop disconnects the firmware without a word.
func (d *Device) Stop() {
	for _, cancel := range d.cancels {
		cancel()
	}
	d.Board.mu.Lock()
	d.Board.devices = slices.DeleteFunc(d.Board.devices, func(other *Device) bool { return other == d })
	d.Board.mu.Unlock()
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, timer := range []*time.Timer{d.repeat, d.flip} {
		if timer != nil {
			timer.Stop()
		}
	}
	d.repeat = nil
}

func (d *Device) repeatState() {
	d.announce(d.body.Output())
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.repeat != nil {
		d.repeat.Reset(period)
	}
}

// send publishes an object as JSON, and anything else bare.
func (d *Device) send(topic string, value any, retain bool) {
	payload := fmt.Append(nil, value)
	if _, isObject := value.(object); isObject {
		payload, _ = json.Marshal(value) // it holds only what JSON can
	}
	_ = d.wire.Send(d.Prefix+"/"+topic, payload, retain) // a device cannot help a broker that is down
}

func (d *Device) notice(news simulators.News) {
	switch news {
	case simulators.Clicked:
		d.click(d.body.LastClick())
	case simulators.WentOffline:
		d.send("online", false, true)
	case simulators.Rebooted, simulators.CameOnline:
		if !d.body.Has(simulators.Offline) {
			d.send("online", true, true)
			d.announce(d.body.Output())
		}
	case simulators.Changed, simulators.TimerEnded:
		d.announce(d.body.Output())
	case simulators.WentStale:
		if key := d.body.Device.Kind.Power(); key != "" {
			d.publishState(d.body.Output().With(devices.State{key: devices.Bool(!d.body.Truth()[key].Bool())}), true)
		}
	}
}

func (d *Device) announce(state devices.State) {
	if d.body.Answers() {
		d.publishState(state, false)
	}
}

func (d *Device) publishState(state devices.State, retain bool) {
	if d.Gen1 {
		d.publishGen1(state, retain)
		return
	}
	components := d.components(state)
	if !retain {
		d.send("events/rpc", object{"src": d.ID, "dst": d.Prefix + "/events", "method": "NotifyStatus", "params": components}, false)
		return
	}
	for name, status := range components {
		d.send("status/"+name, status, true)
	}
}

func (d *Device) isOn(state devices.State) bool {
	return state[d.body.Device.Properties[0].Name].Bool() != d.Invert
}

func (d *Device) showsWhite() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.white
}

// output is a command to a relay or a light. Zero fields are left as they are.
type output struct {
	on            bool
	level, kelvin float64
	rgb           []int
}

// apply returns the state that the firmware acknowledges.
func (d *Device) apply(o output) devices.State {
	device := d.body.Device
	set := devices.State{device.Properties[0].Name: devices.Bool(o.on != d.Invert)}
	if o.level > 0 && device.Has(device.Kind.Level()) {
		set[device.Kind.Level()] = devices.Number(min(o.level, 100))
	}
	if o.kelvin > 0 && device.Has(devices.ColorTemp) {
		set[devices.ColorTemp] = devices.Number(o.kelvin)
	}
	if len(o.rgb) == 3 && device.Has(devices.Color) {
		set[devices.Color] = devices.Text(fmt.Sprintf("#%02x%02x%02x", o.rgb[0], o.rgb[1], o.rgb[2]))
	}
	acknowledged := d.body.Apply(set)
	if device.Matches(set, d.body.Output()) {
		d.mu.Lock()
		d.white = o.kelvin > 0 || (d.white && o.rgb == nil)
		d.mu.Unlock()
	}
	return acknowledged
}

func (d *Device) moveTo(position float64) {
	d.body.Apply(devices.State{devices.Position: devices.Number(position)})
}

// direction is 1 while a cover opens, -1 while it closes and 0 at rest.
func (d *Device) direction() int {
	target, moving := d.body.Heading()
	if !moving {
		return 0
	}
	return int(math.Copysign(1, target-d.body.Output()[devices.Position].Number()))
}

func channels(color devices.Value) (rgb [3]int) {
	_, _ = fmt.Sscanf(strings.TrimPrefix(color.String(), "#"), "%02x%02x%02x", &rgb[0], &rgb[1], &rgb[2]) // no colour is black
	return rgb
}

func pick[T any](flag bool, yes, no T) T {
	if flag {
		return yes
	}
	return no
}
