package tasmotasim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"readback/devices"
)

// announcement is the firmware's own discovery message.
type announcement struct {
	IP        string         `json:"ip"`
	Name      string         `json:"dn"`
	Names     []string       `json:"fn"`
	Hostname  string         `json:"hn"`
	MAC       string         `json:"mac"`
	Module    string         `json:"md"`
	Tuya      int            `json:"ty"`
	IFan      int            `json:"if"`
	Offline   string         `json:"ofln"`
	Online    string         `json:"onln"`
	Words     []string       `json:"state"`
	Firmware  string         `json:"sw"`
	Topic     string         `json:"t"`
	FullTopic string         `json:"ft"`
	Prefixes  []string       `json:"tp"`
	Outputs   []int          `json:"rl"`
	Switches  []int          `json:"swc"`
	Buttons   []int          `json:"btn"`
	Options   map[string]int `json:"so"`
	Linked    int            `json:"lk"`
	LightType int            `json:"lt_st"`
	DeepSleep int            `json:"dslp"`
	Shutters  []int          `json:"sho"`
	Version   int            `json:"ver"`
}

func bit(on bool) int {
	if on {
		return 1
	}
	return 0
}

// introduce leaves the two retained messages by which Home Assistant and others find the device.
func (d *Device) introduce() {
	if d.MAC == "" {
		return
	}
	a := announcement{
		IP: "192.0.2.1", Name: d.Name, Hostname: d.Topic, MAC: d.MAC, Module: "Generic", Offline: "Offline", Online: "Online",
		Words: append(slices.Clone(d.StateText), "TOGGLE", "HOLD"), Firmware: "14.4.1", Version: 1,
		Topic: d.Topic, FullTopic: cmp.Or(d.FullTopic, "%prefix%/%topic%/"), Prefixes: d.Prefixes,
		IFan: bit(d.IFan), DeepSleep: bit(d.DeepSleep), Linked: bit(d.Light != "rgb" && d.Light != "white"),
		Switches: []int{-1}, Buttons: []int{0}, Options: map[string]int{"68": bit(d.Light == "channel")},
		Shutters: slices.Repeat([]int{bit(d.Invert)}, d.Shutter),
	}
	for _, option := range []int{4, 11, 13, 17, 20, 30, 73, 82} {
		a.Options[strconv.Itoa(option)] = bit(d.option(option))
	}
	a.Outputs, a.LightType = d.outputs()
	a.Outputs = append(a.Outputs, 0)
	a.Names = slices.Repeat([]string{"Tasmota"}, len(a.Outputs))
	config, _ := json.Marshal(a) // it holds only what JSON can
	sensors := `"Time":"2026-01-01T00:00:00"`
	if d.body.Device.Kind == devices.Sensor {
		sensors += "," + d.sensorFields() + `,"TempUnit":"C"`
	}
	base := "tasmota/discovery/" + d.MAC
	_ = d.wire.Send(base+"/config", config, true) // a device cannot help a broker that is down
	_ = d.wire.Send(base+"/sensors", fmt.Appendf(nil, `{"sn":{%s},"ver":1}`, sensors), true)
}

// outputs lists the kinds of output up to the body's own, and counts the light's channels.
func (d *Device) outputs() (kinds []int, channels int) {
	const relay, light, shutter = 1, 2, 3
	device := d.body.Device
	switch {
	case device.Kind == devices.Sensor:
		return nil, 0
	case d.IFan:
		return []int{light}, 0
	case device.Kind == devices.Cover && !device.Traits.Pulsed:
		return slices.Repeat([]int{shutter}, 2*d.Shutter), 0
	case d.Light == "channel":
		return slices.Repeat([]int{light}, d.Relay), d.Relay
	case d.Light != "":
		return []int{light, light}, 5
	case len(device.Properties) <= 1:
		return slices.Repeat([]int{relay}, d.Relay), 0
	}
	channels = max(3*bit(device.Has(devices.Color))+2*bit(device.Has(devices.ColorTemp)), 1)
	return append(slices.Repeat([]int{relay}, d.Relay-1), light), channels
}
