package catalog

import (
	"context"
	"maps"
	"slices"

	"readback/devices"
	"readback/drivers/tasmota"
)

// reporter is a wiring whose sensor may sleep, and then speaks only unasked.
type reporter interface {
	reportTopics(d devices.Device) []string
	// retainFix says how to have the reports retained.
	retainFix() string
}

// ReportTopics lists the topics on which a sensor that cannot be asked reports. Other devices have none.
func ReportTopics(d devices.Device, encoded string) []string {
	if r := sleepingSensor(d, encoded); r != nil {
		return r.reportTopics(d)
	}
	return nil
}

func sleepingSensor(d devices.Device, encoded string) reporter {
	if d.Kind != devices.Sensor || !d.Traits.Sleepy {
		return nil
	}
	wiring, _ := Decode(encoded) // what cannot be decoded reports nowhere
	r, _ := wiring.(reporter)
	return r
}

// adviseSensor is for a sensor that says a thing once, such as "wet". A measurement comes again by itself.
func (env *Env) adviseSensor(ctx context.Context, d devices.Device, encoded string) []Advice {
	r := sleepingSensor(d, encoded)
	if r == nil || d.Properties[0].Type != devices.TypeBool || len(retained(ctx, env.Bus, r.reportTopics(d))) > 0 {
		return nil
	}
	return []Advice{{"its reports are not retained, so one that it sends at QoS 0 while the gateway is not listening is lost", r.retainFix()}}
}

func (w *zigbeeWiring) reportTopics(devices.Device) []string {
	return []string{w.BaseTopic() + "/" + w.Topic}
}

func (*zigbeeWiring) retainFix() string {
	return "in Zigbee2MQTT, give the device the options retain: true and qos: 1"
}

func (w *mqttWiring) reportTopics(d devices.Device) []string {
	topics := map[string]bool{}
	for _, mapping := range w.WithDefaults(d).Properties {
		topics[mapping.StateTopic] = true
	}
	return slices.Sorted(maps.Keys(topics))
}

func (*mqttWiring) retainFix() string {
	return "have its firmware publish its state retained, or at QoS 1"
}

func (w *shellyWiring) reportTopics(d devices.Device) []string {
	c := w.WithDefaults(d)
	if c.Gen == 1 {
		return []string{c.Topic + "/" + c.Sensor}
	}
	return []string{c.Topic + "/events/rpc", c.Topic + "/status/+"}
}

func (*shellyWiring) retainFix() string {
	return "use a broker of its own (mqtt.url), which keeps the QoS 1 reports of newer models; on Gen1, switch on retain in its MQTT settings"
}

func (w *tasmotaWiring) reportTopics(devices.Device) []string {
	return []string{w.Base(tasmota.Tele) + "SENSOR"}
}

func (*tasmotaWiring) retainFix() string { return "in its console, enter: SensorRetain 1" }
