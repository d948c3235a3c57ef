// Package tasmotasim is Tasmota firmware for a simulated body, as seen over MQTT.
package tasmotasim

import (
	"cmp"
	"strconv"
	"strings"
	"sync"
	"time"

	"readback/devices"
	"readback/simulators"
)

// Settings are the firmware's own. Zero fields are as it ships.
type Settings struct {
	Topic     string
	FullTopic string
	Prefixes  []string
	// StateText is the word for off, then for on.
	StateText []string
	// Relay and Shutter say which output of a larger device this body hangs on.
	Relay, Shutter int
	// Invert wires the body to the relay's resting contact, or sets ShutterInvert.
	Invert bool
	// Sensor and Total are where in the sensor status the body's values appear.
	Sensor, Total                     string
	ClosedSwitch, OpenSwitch, Counter int
	// SetOptions lists those that are on, of 4, 17, 20, 26 and 90.
	SetOptions []int
	// NoRules is a build without Var, such as the minimal or the lite one.
	NoRules bool
	// ButtonRetain is only reported.
	ButtonRetain bool
	// PulseTime is the owner's own.
	PulseTime int
	// Light is channel under SetOption68, and rgb or white for a half of a lamp that SetOption37 has split.
	Light string
	// IFan makes the body the fan of a Sonoff iFan.
	IFan bool
	// DeepSleep is a sensor that wakes to report, and hears nothing.
	DeepSleep bool
	// With a MAC, the device announces itself under Name, as if this body were all that it has.
	MAC, Name string
	// Button is the input of a body that is one.
	Button int
	// FirstAngle and LastAngle are the degrees at which the slats have a tilt of 0 and of 100.
	FirstAngle, LastAngle float64
}

// sleepTime is how long deep sleep lasts.
const sleepTime = 30 * time.Second

// Device is running firmware.
type Device struct {
	Settings
	body    *simulators.Body
	wire    simulators.Wire
	cancels []func()

	mu        sync.Mutex
	pulseTime int
	variable  string
	white     bool
	hue       float64
	// pressed is the relay of a door or dispenser, and released is when PulseTime opens it.
	pressed  bool
	released time.Time
	backlog  backlog
	alarm    *time.Timer
}

// Start connects the firmware.
func Start(settings Settings, body *simulators.Body, wire simulators.Wire) *Device {
	settings.Relay, settings.Shutter = cmp.Or(settings.Relay, 1), cmp.Or(settings.Shutter, 1)
	if len(settings.StateText) != 2 {
		settings.StateText = []string{"OFF", "ON"}
	}
	if len(settings.Prefixes) != 3 {
		settings.Prefixes = []string{"cmnd", "stat", "tele"}
	}
	d := &Device{Settings: settings, body: body, wire: wire, white: true, pulseTime: settings.PulseTime}
	d.cancels = []func(){body.Watch(d.notice)}
	d.introduce()
	if d.DeepSleep {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.alarm = time.AfterFunc(100*time.Millisecond, d.wake)
		return d
	}
	if body.Device.Kind != devices.Button { // commands are left to the bodies beside it
		d.cancels = append(d.cancels, wire.Listen(d.topic(0, "+"), d.receive))
	}
	d.will("Online")
	return d
}

func (d *Device) wake() {
	if !d.body.Has(simulators.Offline) {
		d.will("Online")
		d.announce()
		d.will("Offline")
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.alarm != nil {
		d.alarm.Reset(sleepTime)
	}
}

// Stop disconnects the firmware without a word.
func (d *Device) Stop() {
	for _, cancel := range d.cancels {
		cancel()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.backlog.clear()
	if d.alarm != nil {
		d.alarm.Stop()
		d.alarm = nil
	}
}

func (d *Device) topic(prefix int, last string) string {
	full := strings.TrimRight(cmp.Or(d.FullTopic, "%prefix%/%topic%/"), "/")
	full = strings.ReplaceAll(strings.ReplaceAll(full, "%prefix%", d.Prefixes[prefix]), "%topic%", d.Topic)
	return full + "/" + last
}

func (d *Device) will(word string) {
	_ = d.wire.Send(d.topic(2, "LWT"), []byte(word), true) // a device cannot help a broker that is down
}

func (d *Device) say(prefix int, last, payload string) {
	if d.body.Answers() {
		_ = d.wire.Send(d.topic(prefix, last), []byte(payload), false)
	}
}

func (d *Device) result(command, fields string) {
	if !d.option(4) {
		command = "RESULT"
	}
	d.say(1, strings.ToUpper(command), "{"+fields+"}")
}

func (d *Device) receive(topic string, payload []byte) {
	name, argument := strings.ToLower(topic[strings.LastIndex(topic, "/")+1:]), strings.TrimSpace(string(payload))
	lines := []string{name + " " + argument}
	if strings.HasPrefix(name, "backlog") {
		lines = strings.Split(argument, ";")
	}
	moves := false
	for _, line := range lines {
		word, _, value := split(line)
		moves = moves || word == "shutterstop" || (value != "" && word != "status" && word != "var" && word != "pulsetime")
	}
	d.body.Receive(moves, func() { d.execute(name + " " + argument) })
}

// split takes "Power2 ON" apart.
func split(line string) (word string, index int, value string) {
	name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
	word = strings.ToLower(strings.TrimRight(name, "0123456789"))
	index, _ = strconv.Atoi(name[len(strings.TrimRight(name, "0123456789")):])
	return word, max(index, 1), strings.TrimSpace(value)
}

func (d *Device) notice(news simulators.News) {
	switch news {
	case simulators.Clicked:
		d.click(d.body.LastClick())
	case simulators.WentOffline:
		d.will("Offline")
	case simulators.Rebooted, simulators.CameOnline:
		if news == simulators.Rebooted {
			d.mu.Lock()
			d.backlog.clear()
			d.mu.Unlock()
			d.restartTimer()
		}
		if !d.body.Has(simulators.Offline) {
			d.will("Online")
			d.announce()
		}
	case simulators.WentStale:
		d.leaveStaleState()
	case simulators.Changed:
		d.restartTimer()
		d.announce()
	case simulators.TimerEnded:
		d.announce()
	}
}

func (d *Device) announce() {
	switch {
	case d.body.Device.Kind == devices.Button:
	case d.IFan:
		d.result("FanSpeed", d.stateFields(d.body.Output()))
	case d.isRelay():
		d.sayPower(d.body.Output())
	case d.body.Device.Kind == devices.Cover && !d.body.Device.Traits.Pulsed:
		d.result("Shutter", d.sensorFields())
	default:
		d.say(2, "SENSOR", "{"+d.sensorFields()+"}")
	}
}

func (d *Device) leaveStaleState() {
	if !d.isRelay() || d.IFan {
		return
	}
	key := d.body.Device.Properties[0].Name
	wrong := d.body.Output().With(devices.State{key: devices.Bool(!d.body.Truth()[key].Bool())})
	_ = d.wire.Send(d.topic(1, d.powerKey()), []byte(d.powerWord(wrong)), true)
	_ = d.wire.Send(d.topic(2, "STATE"), []byte("{"+d.stateFields(wrong)+"}"), true)
}

// restartTimer is what the firmware does whenever the relay is switched on, and at boot.
func (d *Device) restartTimer() {
	if running, _ := d.body.Device.Running(d.body.Output()); running && !d.Invert && !d.IFan {
		d.body.SetTimer(d.pulseLength())
	}
}

func (d *Device) pulseLength() time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pulseTime < 112 {
		return time.Duration(d.pulseTime) * time.Second / 10
	}
	return time.Duration(d.pulseTime-100) * time.Second
}
