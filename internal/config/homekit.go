package config

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"readback/devices"
	"readback/internal/config/yamlfile"
	"readback/internal/transport/hapconn"
)

// MaxBridged is the most devices that Apple Home takes from one bridge.
const MaxBridged = 149

// HomeKit configures the bridge to Apple Home.
type HomeKit struct {
	Name   string `json:"name"`
	Listen string `json:"listen"`
	// Interfaces are the networks on which the bridge is announced. Empty means all.
	Interfaces []string `json:"interfaces"`
	// PIN replaces the generated setup code.
	PIN string `json:"pin"`
	// Devices and Areas, if given, limit what is shown, and Except takes devices away.
	Devices []string `json:"devices"`
	Areas   []string `json:"areas"`
	Except  []string `json:"except"`
	// Also lists the irreversible devices that are shown.
	Also     []string `json:"also"`
	ReadOnly bool     `json:"read_only"`
}

// Rights is HomeKit's capability list.
func (h HomeKit) Rights() devices.Rights {
	rights := devices.Rights{Areas: h.Areas, ReadOnly: h.ReadOnly, Risk: devices.Reversible, Also: h.Also}
	if len(h.Devices)+len(h.Areas) > 0 {
		rights.Devices = slices.Concat(h.Devices, h.Also)
	}
	return rights
}

// Shows reports whether the device appears in Apple Home.
func (h HomeKit) Shows(d devices.Device) bool {
	rights := h.Rights()
	return rights.Sees(d) && rights.Covers(d) && !slices.Contains(h.Except, d.ID) && homeKitHasService(d)
}

// homeKitHasService is false for numbers that Apple Home has no tile for, such as flow and power.
// Its thermostat cannot do without the room's temperature.
func homeKitHasService(d devices.Device) bool {
	if d.Kind == devices.Thermostat {
		return d.Has(devices.Temperature)
	}
	_, value := hapconn.SensorTypes(d)
	return d.Kind != devices.Sensor || value != nil
}

func (c *checker) homeKit() {
	h := c.cfg.HomeKit
	if h == nil {
		return
	}
	h.Name, h.Listen = cmp.Or(yamlfile.Clean(h.Name), "Readback"), cmp.Or(h.Listen, ":51826")
	c.listenAddress(c.at("homekit", "listen"), h.Listen)
	if len(h.Name) > 50 || strings.ContainsFunc(h.Name, unicode.IsControl) {
		c.Errorf(c.at("homekit", "name"), "name must be plain text of at most 50 bytes")
	}
	if slices.Contains(h.Interfaces, "") {
		c.Errorf(c.at("homekit", "interfaces"), "an interface needs a name, like eth0")
	}
	c.homeKitPIN(h)
	c.homeKitDevices(h)
}

func (c *checker) homeKitPIN(h *HomeKit) {
	if h.PIN == "" {
		return
	}
	pin, err := hapconn.ParsePIN(h.PIN)
	if h.PIN = string(pin); err != nil {
		c.Errorf(c.at("homekit", "pin"), "pin: %v", err)
	} else if pin.Trivial() {
		c.Errorf(c.at("homekit", "pin"), "Apple Home refuses this pin as too easy to guess; remove it to get a random one")
	}
}

func (c *checker) homeKitDevices(h *HomeKit) {
	var ids, areas []string
	shown := 0
	for _, unit := range c.cfg.House.Units {
		ids, areas = append(ids, unit.Device.ID), append(areas, strings.ToLower(unit.Device.Area))
		if h.Shows(unit.Device) {
			shown++
		}
	}
	for i, key := range []string{"devices", "except", "also"} {
		for _, id := range [][]string{h.Devices, h.Except, h.Also}[i] {
			index, known := c.index[id]
			switch at := c.at("homekit", key); {
			case !known:
				c.Errorf(at, "there is no device %.70q; %s", id, yamlfile.Suggest(id, ids))
			case key == "except":
			case !homeKitHasService(c.cfg.House.Units[index].Device):
				c.Errorf(at, "Apple Home has no tile for what %s measures; remove it from %s", id, key)
			case !h.Rights().Covers(c.cfg.House.Units[index].Device):
				c.Errorf(at, "%s is irreversible; to show it in Apple Home, list it under also", id)
			}
		}
	}
	for _, area := range h.Areas {
		if !slices.Contains(areas, strings.ToLower(area)) {
			c.Errorf(c.at("homekit", "areas"), "no device is in the area %.70q", area)
		}
	}
	if shown > MaxBridged {
		c.Errorf(c.at("homekit"), "a HomeKit bridge takes at most %d devices, and this one has %d; choose with devices, areas or except", MaxBridged, shown)
	}
}
