package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"readback/devices"
	"readback/drivers/gpio"
	"readback/drivers/tasmota"
)

// Actuator is the physical thing that a wiring moves.
type Actuator struct {
	// Name is the same for every wiring that reaches the thing, whatever its kind and its other settings.
	// Guards are stored under it, so a released form must not change. It is empty if there is no such thing.
	Name string
	// Inverted is true if the entry's "on" is the thing's "off".
	Inverted bool
}

// ActuatorOf tells what an encoded section moves.
func ActuatorOf(d devices.Device, encoded string) Actuator {
	wiring, err := Decode(encoded)
	if err != nil || d.Kind.ReadOnly() {
		return Actuator{}
	}
	return wiring.actuator(d)
}

// Identify is ActuatorOf for reconcile.Options.
func Identify(d devices.Device, encoded string) string { return ActuatorOf(d, encoded).Name }

// onTopic names a thing by its command, so that the mqtt driver and a firmware's own agree on the name.
func onTopic(topic string, details ...string) string {
	return strings.TrimSpace("mqtt " + topic + " " + strings.Join(details, " "))
}

func (*virtualWiring) actuator(devices.Device) Actuator { return Actuator{} }

func (w *tasmotaWiring) actuator(d devices.Device) Actuator {
	command := fmt.Sprint("POWER", max(w.Relay, 1))
	if w.IFan {
		command = "FanSpeed"
	}
	if d.Kind == devices.Cover && !d.Traits.Pulsed {
		return Actuator{Name: onTopic(fmt.Sprint(w.Base(tasmota.Cmnd), "ShutterPosition", max(w.Shutter, 1)))}
	}
	return Actuator{onTopic(w.Base(tasmota.Cmnd) + command), w.Invert}
}

func (w *zigbeeWiring) actuator(devices.Device) Actuator {
	return Actuator{Name: onTopic(w.topic()+"/set", "state")}
}

func (w *shellyWiring) actuator(d devices.Device) Actuator {
	c := w.WithDefaults(d)
	if c.Gen == 1 {
		return Actuator{onTopic(fmt.Sprintf("%s/%s/%d/command", c.Topic, c.Component, c.Channel)), c.Invert}
	}
	return Actuator{onTopic(fmt.Sprintf("%s/command/%s:%d", c.Topic, c.Component, c.Channel)), c.Invert}
}

// Plain words say nothing of which output they are for. Others, such as R1ON, may choose among several on one topic.
var (
	plainOn  = []string{"on", "open", "lock", "1", "true", "press", ""}
	plainOff = []string{"off", "close", "closed", "unlock", "0", "false"}
)

func (w *mqttWiring) actuator(d devices.Device) Actuator {
	c := w.WithDefaults(d)
	var topic, key, on, off string
	switch {
	case c.Pulse != nil:
		topic, on = c.Pulse.Topic, c.Pulse.Payload
	case len(d.Properties) > 0:
		m := c.Properties[d.Properties[0].Name]
		topic, key, on, off = m.CommandTopic, m.Key, m.Values["true"], m.Values["false"]
	}
	if base, isTasmota := strings.CutSuffix(topic, "/POWER"); isTasmota {
		topic = base + "/POWER1"
	}
	on, off = strings.ToLower(on), strings.ToLower(off)
	if slices.Contains(plainOn, on) || slices.Contains(plainOff, on) {
		return Actuator{onTopic(topic, key), slices.Contains(plainOff, on)}
	}
	return Actuator{onTopic(topic, key, min(on, off), max(on, off)), on < off}
}

func (w *gpioWiring) actuator(devices.Device) Actuator {
	bridge := min(w.ForwardPin, w.ReversePin) // the same motor, whichever way it is wired
	return Actuator{"gpio " + string(cmp.Or[gpio.Pin](w.Pin, w.PulsePin, bridge, w.PWMPin)), w.Invert}
}

func (w *homeKitWiring) actuator(d devices.Device) Actuator {
	service := string(d.Kind) // without a number, the kind chooses the service
	if w.Service != 0 {
		service = fmt.Sprint(w.Service)
	}
	id := strings.NewReplacer(":", "", "-", "", ".", "", " ", "").Replace(strings.ToUpper(w.Accessory))
	return Actuator{Name: fmt.Sprintf("homekit %s %d %s", id, max(w.AID, 1), service)}
}
