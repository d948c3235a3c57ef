package zigbeesim

import (
	"encoding/json"
	"maps"
	"math"
	"strings"
	"sync"
	"time"

	"readback/devices"
	"readback/simulators"
)

// Settings are one device's, in the bridge and in its firmware. Zero fields are the usual.
type Settings struct {
	Name, Endpoint string
	// Sensor and Total are a sensor's keys.
	Sensor, Total string
	// Invert flips a sensor's flag, or makes a cover a model whose raw 0 is shut.
	Invert bool
	// Scale is the watts in one step of a meter's raw reading.
	Scale float64
	// NoEcho is optimistic: false, NoCache a filtered_cache for every key, and InvertCover and Retain their namesakes.
	NoEcho, NoCache, InvertCover, Retain bool
	// Vendor keeps the state in a vendor's cluster, where neither a raw read nor /get finds it.
	Vendor bool
	// Tenfold counts on_time's tenths as seconds. NoOnTime keeps the countdown from being read.
	Tenfold, NoOnTime bool
	// Countdown takes its time under that key, in seconds, and drops on_time. IgnoresTimedOn does nothing at all on on_time.
	Countdown, IgnoresTimedOn bool
	// Analog keeps a position or a power in an analog cluster, as LUMI's models do.
	Analog bool
	// ShiftsDivisor counts tenths of a watt up to 1 kW, and whole watts above.
	ShiftsDivisor bool
	// Battery fetches its messages only when it wakes.
	Battery bool
	// StateAction is the option state_action. RawLux publishes illuminance as a 1.x bridge does.
	StateAction, RawLux bool
	// FanModes is a fan with three speeds, and Siren a switch whose key is alarm.
	FanModes, Siren bool
	// ActionTwin adds what the bridge sends after each action for Home Assistant: an empty action, and the bare word.
	ActionTwin bool
}

// heartbeat is how often a sensor reports unasked.
const heartbeat = 10 * time.Minute

// Device is a device on the mesh.
type Device struct {
	Settings
	bridge  *Bridge
	node    *node
	body    *simulators.Body
	cancels []func()

	mu      sync.Mutex
	colored bool
	beat    *time.Timer
}

// Add pairs a device.
func (b *Bridge) Add(settings Settings, body *simulators.Body) *Device {
	d := &Device{Settings: settings, bridge: b, body: body, colored: !body.Device.Has(devices.ColorTemp)}
	b.join(d)
	names := []string{d.node.address}
	if !strings.HasPrefix(d.Name, "bridge") {
		names = append(names, d.Name)
	}
	for _, name := range names {
		topic := strings.TrimSuffix(b.Base+"/"+name+"/"+d.Endpoint, "/")
		d.cancels = append(d.cancels, b.wire.Listen(topic+"/set", d.receiveSet), b.wire.Listen(topic+"/get", d.receiveGet))
	}
	d.cancels = append(d.cancels, body.Watch(d.notice))
	d.report()
	if body.Device.Kind == devices.Sensor {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.beat = time.AfterFunc(100*time.Millisecond, d.beatOn)
	}
	return d
}

// Stop takes the device away without a word.
func (d *Device) Stop() {
	for _, cancel := range d.cancels {
		cancel()
	}
	d.bridge.leave(d)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.beat != nil {
		d.beat.Stop()
		d.beat = nil
	}
}

func (d *Device) beatOn() {
	d.report()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.beat != nil {
		d.beat.Reset(heartbeat)
	}
}

func (d *Device) suffixed(key string) string { return strings.TrimSuffix(key+"_"+d.Endpoint, "_") }

func (d *Device) report() {
	if d.body.Answers() {
		fields := d.converted(d.body.Output())
		if word, ok := fields["state"].(string); ok && d.StateAction {
			fields["action"] = strings.ToLower(word)
		}
		d.publish(fields)
	}
}

func (d *Device) notice(news simulators.News) {
	switch news {
	case simulators.Changed, simulators.TimerEnded:
		d.report()
	case simulators.Clicked:
		d.click()
	case simulators.WentOffline:
		d.bridge.send(d.Name+"/availability", message{"state": "offline"}, true)
	case simulators.CameOnline:
		d.bridge.send(d.Name+"/availability", message{"state": "online"}, true)
		d.report()
	case simulators.Rebooted:
		if d.body.Answers() {
			d.bridge.send("bridge/event", message{"type": "device_announce", "data": message{"friendly_name": d.Name}}, false)
			d.report()
		}
	case simulators.WentStale:
		d.leaveStaleState()
	}
}

// leaveStaleState has the cache, and a retained copy of it, say the opposite of the truth.
func (d *Device) leaveStaleState() {
	first := d.body.Device.Properties
	if d.body.Device.Kind.ReadOnly() || d.NoCache {
		return // only the broker's copy could be stale, and a simulator cannot store one unheard
	}
	truth := d.body.Truth()[first[0].Name]
	wrong := devices.Bool(!truth.Bool())
	if first[0].Name == devices.Target {
		wrong = devices.Number(truth.Number() + 3)
	} else if truth.Type() == devices.TypeNumber {
		wrong = devices.Number(100 - truth.Number())
	}
	d.publish(d.converted(devices.State{first[0].Name: wrong}))
	d.bridge.mu.Lock()
	defer d.bridge.mu.Unlock()
	d.bridge.send(d.Name, d.node.cache, true)
}

func (d *Device) receiveGet(_ string, payload []byte) {
	if strings.Contains(string(payload), "power_on_behavior") {
		d.body.Receive(false, func() { d.publish(message{"power_on_behavior": "previous"}) })
	} else if !d.Vendor {
		d.receive(false, d.report)
	}
}

func (d *Device) receiveSet(_ string, payload []byte) {
	var request message
	if json.Unmarshal(payload, &request) != nil {
		return
	}
	if read, ok := request["read"].(message); ok {
		d.receive(false, func() { d.read(read) })
		return
	}
	request, threw := d.accepted(request, payload)
	d.receive(true, func() {
		before := d.body.Output()
		if d.set(d.asStandard(request)); d.body.Answers() && !threw {
			d.echo(request)
		}
		if !maps.Equal(before, d.body.Output()) {
			d.report()
		}
	})
}

// echo publishes what was asked for, whatever came of it.
func (d *Device) echo(request message) {
	kind := d.body.Device.Kind
	if d.NoEcho || request["on_time"] != nil || kind == devices.Lock || (kind == devices.Cover && request["state"] != nil) {
		return
	}
	d.publish(request)
}

func (d *Device) set(request message) {
	device, set := d.body.Device, d.thermostatSettings(request)
	word, _ := request["state"].(string)
	switch word {
	case "STOP":
		d.body.Halt()
	case "LOCK", "UNLOCK":
		set[devices.Locked] = devices.Bool(word == "LOCK")
	case "ON", "OFF":
		set[device.Kind.Power()] = devices.Bool(word == "ON")
	}
	for _, name := range []devices.Property{devices.Position, devices.Tilt} {
		if at, ok := request[string(name)].(float64); ok {
			set[name] = devices.Number(mirror(at, d.InvertCover))
		}
	}
	level, leveled := request["brightness"].(float64)
	if leveled && device.Kind != devices.Valve {
		set[device.Kind.Level()] = devices.Number(math.Round(min(level, 254) / 2.54))
	}
	if mireds, ok := request["color_temp"].(float64); ok {
		set[devices.ColorTemp] = devices.Number(math.Round(1e6 / min(max(mireds, 153), 500)))
	}
	if color, ok := request["color"].(message); ok {
		x, _ := color["x"].(float64)
		y, _ := color["y"].(float64)
		set[devices.Color] = devices.Text(shownAs(x, y))
	}
	maps.DeleteFunc(set, func(name devices.Property, _ devices.Value) bool { return !device.Has(name) })
	if len(set) == 0 {
		return
	}
	if _, timed := request["on_time"]; timed && d.IgnoresTimedOn {
		return
	}
	d.body.Apply(set)
	if !device.Matches(set, d.body.Output()) {
		return
	}
	d.mu.Lock()
	d.colored = request["color"] != nil || (d.colored && request["color_temp"] == nil)
	d.mu.Unlock()
	if seconds, _ := request["countdown"].(float64); d.Countdown && word != "" {
		d.body.SetTimer(time.Duration(seconds) * time.Second) // a plain command cancels it
	} else if seconds, timed := request["on_time"].(float64); timed && word == "ON" && !leveled {
		// As the Zigbee specification has it, a repeat can only lengthen a countdown.
		d.body.SetTimer(max(time.Duration(math.Round(seconds*10))*d.tick(), d.body.TimerLeft()))
	}
}

// tick is one step of the device's countdown.
func (d *Device) tick() time.Duration {
	if d.Tenfold || d.Countdown {
		return time.Second
	}
	return time.Second / 10
}

// read answers a raw read. The answer also passes the converters, as any frame does.
func (d *Device) read(request message) {
	cluster, _ := request["cluster"].(string)
	names, _ := request["attributes"].([]any)
	attributes, result := d.attributes(cluster), message{}
	for _, name := range names {
		name, _ := name.(string)
		if result[name] = attributes[name]; result[name] == nil {
			d.bridge.send("bridge/logging", message{"level": "error", "message": "Publish 'set' 'read' to '" + d.Name + "' failed: UNSUPPORTED_ATTRIBUTE"}, false)
			return
		}
	}
	if key, _ := request["state_property"].(string); key != "" && !d.NoEcho && d.body.Answers() {
		d.publish(message{key: result})
	}
	if result["acPowerDivisor"] == nil {
		d.report()
	}
}

func mirror(position float64, flipped bool) float64 {
	if flipped {
		return 100 - position
	}
	return position
}
