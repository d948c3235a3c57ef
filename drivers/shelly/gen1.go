package shelly

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// gen1 drives the first generation, which republishes its state when asked to update.
type gen1 struct {
	cfg    Config
	device devices.Device
	bus    drivers.Bus
	// channel is a topic such as shellies/shelly1-0A1B2C/relay/0.
	channel  string
	light    lightKeys
	listener talk.Listener
	asker    *talk.Asker
	moving   atomic.Bool
	// fahrenheit is true while a radiator valve shows its target in °F.
	fahrenheit atomic.Bool
}

// motion is not a property. It has a roller's read wait for the topic that says whether it moves.
const motion devices.Property = "motion"

func newGen1(cfg Config, d devices.Device, bus drivers.Bus) *gen1 {
	awaited := talk.Names(d)
	if d.Kind == devices.Cover {
		awaited = append(awaited, motion)
	}
	light := lightKeys{level: "brightness", kelvin: "temp", rgb: [3]string{"red", "green", "blue"}, whiteMode: "white"}
	return &gen1{
		cfg: cfg, device: d, bus: bus, light: light, asker: talk.NewAsker(awaited),
		channel: fmt.Sprintf("%s/%s/%d", cfg.Topic, cfg.Component, cfg.Channel),
	}
}

// Start implements devices.Driver.
func (d *gen1) Start(report func(devices.Observation)) error {
	d.listener.Open(report)
	listenOnline(&d.listener, d.bus, d.cfg, d.asker.Reconnected)
	switch {
	case d.device.Kind == devices.Sensor:
		d.listen(d.cfg.Topic+"/"+d.cfg.Sensor, d.decodeSensor)
		if d.cfg.Total != "" {
			d.listen(d.cfg.Topic+"/"+d.cfg.Total, d.decodeTotal)
		}
		d.listener.Listen(d.bus, d.cfg.Topic+"/sensor/battery", func(m drivers.Message) bool {
			percent, ok := number(string(m.Payload))
			if ok {
				d.listener.Report(devices.Observation{Battery: &percent})
			}
			return ok
		})
	case d.device.Kind == devices.Thermostat:
		d.listenTRV()
	case d.cfg.Component == "relay":
		d.listen(d.channel, d.decodeRelay)
	case d.cfg.Component == "valve":
		d.listen(d.channel+"/state", d.decodeValve)
	case d.cfg.Component == "roller":
		d.listen(d.channel, decodeMotion)
		d.listen(d.channel+"/pos", decodePosition)
	default:
		d.listen(d.channel+"/status", d.decodeLight)
	}
	return nil
}

// Close implements devices.Driver.
func (d *gen1) Close() error { return d.listener.Close() }

// listen takes a topic's messages. Decode returns nil for one that makes no sense.
func (d *gen1) listen(topic string, decode func(payload string) devices.State) {
	d.listener.Listen(d.bus, topic, func(m drivers.Message) bool {
		state := decode(string(m.Payload))
		switch {
		case state == nil:
			return false
		case d.cfg.Sleepy && !m.Retained:
			d.listener.Report(devices.Observation{State: state, Evidence: devices.Reported})
		case m.Retained || d.asker.Hear(state):
			delete(state, motion)
			d.listener.Report(devices.Observation{State: talk.Known(state), Evidence: devices.Assumed})
		}
		return true
	})
}

// Read implements devices.Driver.
func (d *gen1) Read(ctx context.Context) (devices.Observation, error) {
	if d.cfg.Sleepy {
		return devices.Observation{}, devices.ErrNoRead
	}
	question := "update"
	if d.device.Kind == devices.Thermostat {
		question = "announce" // this brings the full status, on info
	}
	state, err := d.asker.Read(ctx, func(ctx context.Context) error {
		return d.bus.Publish(ctx, d.cfg.Topic+"/command", []byte(question))
	})
	if err != nil {
		return devices.Observation{}, err
	}
	moving := state[motion].Bool() || d.moving.Load()
	delete(state, motion)
	return devices.Observation{State: state, Evidence: devices.Reported, Time: time.Now(), Moving: moving}, nil
}

func number(text string) (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

func (d *gen1) output(on bool) devices.State {
	return devices.State{d.device.Properties[0].Name: devices.Bool(on != d.cfg.Invert)}
}

func (d *gen1) decodeRelay(word string) devices.State {
	if word != "on" && word != "off" && word != "overpower" { // a relay that has tripped is off
		return nil
	}
	return d.output(word == "on")
}

func (d *gen1) decodeValve(word string) devices.State {
	switch word {
	case "opened", "closed":
		d.moving.Store(false)
		return d.output(word == "opened")
	case "opening", "closing":
		d.moving.Store(true)
		return d.output(true)
	}
	return nil
}

// decodeMotion reads a roller's own topic, where "open" means that it is opening.
func decodeMotion(word string) devices.State {
	if word != "open" && word != "close" && word != "stop" {
		return nil
	}
	return devices.State{motion: devices.Bool(word != "stop")}
}

func decodePosition(text string) devices.State {
	switch at, ok := number(text); {
	case ok && at == -1: // it is not calibrated
		return devices.State{devices.Position: {}}
	case ok && at >= 0 && at <= 100:
		return devices.State{devices.Position: devices.Number(at)}
	}
	return nil
}

func (d *gen1) decodeLight(payload string) devices.State {
	status, _ := talk.Parse([]byte(payload))
	on, ok := talk.Field[bool](status, "ison")
	if !ok {
		return nil
	}
	state, keys := d.output(on), d.light
	if d.cfg.Component == "color" && status.Text("mode") != keys.whiteMode {
		keys.level = "gain"
	}
	keys.decode(d.device, status, state)
	return state
}

func (d *gen1) decodeSensor(text string) devices.State {
	if d.device.Properties[0].Type == devices.TypeBool {
		switch text {
		case "1", "true", "open", "mild", "heavy":
			return d.output(true)
		case "0", "false", "close", "none":
			return d.output(false)
		}
	} else if value, ok := number(text); ok {
		return devices.State{devices.Measured: devices.Number(value)}
	}
	return nil
}

func (d *gen1) decodeTotal(text string) devices.State {
	total, ok := number(text)
	if !ok {
		return nil
	}
	if strings.HasSuffix(d.cfg.Total, "energy") {
		total /= 60 * 1000 // watt minutes
	} else if d.cfg.Component == "emeter" {
		total /= 1000 // watt hours
	}
	return devices.State{devices.Total: devices.Number(total)}
}

// Write implements devices.Driver.
func (d *gen1) Write(ctx context.Context, cmd devices.Command) error {
	if len(cmd.Set) == 0 && cmd.Action == "" {
		return nil // there is no timer to set
	}
	if d.device.Kind == devices.Thermostat {
		return d.setTRV(ctx, cmd.Set[devices.Target])
	}
	topic, payload := d.encode(cmd)
	d.asker.Commanded()
	return d.bus.Publish(ctx, d.channel+topic, []byte(payload))
}

func (d *gen1) encode(cmd devices.Command) (topic, payload string) {
	value := cmd.Set[d.device.Properties[0].Name]
	word := func(on bool, yes, no string) string {
		if on {
			return yes
		}
		return no
	}
	switch at := math.Round(value.Number()); {
	case d.cfg.Component == "relay":
		return "/command", word(value.Bool() != d.cfg.Invert, "on", "off")
	case cmd.Action == devices.Stop:
		return "/command", "stop"
	case d.cfg.Component == "roller" && at != 0 && at != 100:
		return "/command/pos", strconv.Itoa(int(at))
	case d.cfg.Component == "roller" || d.cfg.Component == "valve":
		return "/command", word(at != 0, "open", "close")
	}
	set := talk.Object{}
	talk.Put(set, "turn", word(value.Bool(), "on", "off"))
	if level := math.Round(cmd.Set[d.device.Kind.Level()].Number()); level > 0 {
		talk.Put(set, "brightness", level)
		if d.cfg.Component == "color" {
			talk.Put(set, "gain", level)
		}
	}
	mode := ""
	if kelvin := cmd.Set[devices.ColorTemp]; !kelvin.IsZero() {
		talk.Put(set, "temp", math.Round(kelvin.Number()))
		mode = "white"
	}
	if rgb, ok := devices.ParseColor(cmd.Set[devices.Color].String()); ok {
		for i, key := range d.light.rgb {
			talk.Put(set, key, rgb[i])
		}
		mode = "color"
	}
	if mode != "" && d.device.Has(devices.Color) && d.device.Has(devices.ColorTemp) {
		talk.Put(set, "mode", mode)
	}
	return "/set", string(set.Bytes())
}
