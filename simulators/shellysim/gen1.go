package shellysim

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"readback/devices"
)

func (d *Device) channel() string { return fmt.Sprintf("%s/%d", d.Component, d.Channel) }

func (d *Device) listenGen1() {
	listen := func(topic string, isCommand bool, handle func(payload string)) {
		d.cancels = append(d.cancels, d.wire.Listen(topic, func(_ string, payload []byte) {
			d.body.Receive(isCommand, func() { handle(string(payload)) })
		}))
	}
	for _, topic := range []string{d.Prefix + "/command", "shellies/command"} {
		listen(topic, false, func(payload string) {
			if payload == pick(d.Component == "thermostat", "announce", "update") {
				d.announce(d.body.Output())
			}
		})
	}
	switch channel := d.Prefix + "/" + d.channel(); {
	case d.body.Device.Kind.ReadOnly():
	case d.Component == "thermostat":
		listen(channel+"/command/target_t", true, d.setTRV)
	case d.Component == "roller":
		listen(channel+"/command", true, d.roll)
		listen(channel+"/command/pos", true, d.roll)
	case d.Component == "relay" || d.Component == "valve":
		words := pick(d.Component == "relay", []string{"on", "off"}, []string{"open", "close"})
		listen(channel+"/command", true, func(word string) {
			if word == words[0] || word == words[1] { // upper case is ignored
				d.announce(d.apply(output{on: word == words[0]}))
			}
		})
	default:
		listen(channel+"/set", true, d.setLight)
	}
}

func (d *Device) roll(word string) {
	position, err := strconv.Atoi(word)
	switch {
	case word == "stop":
		d.body.Halt()
	case word == "open" || word == "close":
		d.moveTo(pick(word == "open", 100.0, 0))
	case err == nil && position >= 0 && position <= 100 && !d.Uncalibrated:
		d.moveTo(float64(position))
	}
	d.announce(d.body.Output())
}

func (d *Device) setLight(payload string) {
	var set struct {
		Turn                   string
		Brightness, Gain, Temp float64
		Red, Green, Blue       int
	}
	if json.Unmarshal([]byte(payload), &set) != nil || (set.Turn != "on" && set.Turn != "off") {
		return
	}
	o := output{on: set.Turn == "on", level: pick(d.Component == "color" && !d.showsWhite(), set.Gain, set.Brightness), kelvin: set.Temp}
	if set.Red+set.Green+set.Blue > 0 {
		o.rgb = []int{set.Red, set.Green, set.Blue}
	}
	d.announce(d.apply(o))
}

func (d *Device) publishGen1(state devices.State, retain bool) {
	switch device := d.body.Device; {
	case device.Kind == devices.Button:
		d.publishInput(retain)
	case device.Kind == devices.Thermostat:
		d.publishTRV(state, retain)
	case device.Kind == devices.Sensor:
		value := state[devices.Measured]
		words := pick(d.Sensor == "sensor/gas", [2]string{"mild", "none"}, [2]string{"1", "0"})
		d.send(d.Sensor, pick(value.Type() == devices.TypeBool, pick(d.isOn(state), words[0], words[1]), value.String()), retain)
		if d.Total != "" {
			perKilowattHour := pick(strings.HasSuffix(d.Total, "energy"), 60000.0, pick(d.Component == "emeter", 1000.0, 1))
			d.send(d.Total, int(state[devices.Total].Number()*perKilowattHour), retain)
		}
	case d.Component == "relay":
		d.send(d.channel(), pick(d.isOn(state), "on", "off"), retain)
	case d.Component == "valve":
		d.send(d.channel()+"/state", pick(d.isOn(state), "opened", "closed"), retain)
	case d.Component == "roller":
		d.send(d.channel(), []string{"close", "stop", "open"}[d.direction()+1], retain)
		d.send(d.channel()+"/pos", pick(d.Uncalibrated, -1, state[devices.Position].Number()), retain)
	default:
		status := object{"ison": d.isOn(state), "brightness": state[device.Kind.Level()], "temp": state[devices.ColorTemp], "mode": "white"}
		if d.Component == "color" {
			rgb := channels(state[devices.Color])
			status["red"], status["green"], status["blue"], status["gain"] = rgb[0], rgb[1], rgb[2], state[device.Kind.Level()]
			status["mode"] = pick(d.showsWhite(), "white", "color")
		}
		d.send(d.channel()+"/status", status, retain)
	}
}
