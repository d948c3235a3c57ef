package config

import (
	"cmp"
	"slices"
	"strings"

	"readback/devices"
	"readback/drivers"
	"readback/internal/config/yamlfile"
)

// HomeAssistant says which devices are announced to Home Assistant.
type HomeAssistant struct {
	Discovery bool `json:"discovery"`
	// Prefix is Home Assistant's discovery prefix.
	Prefix string  `json:"prefix"`
	Only   *Filter `json:"only"`
	Except *Filter `json:"except"`
}

// Filter matches a device that has any of these ids, kinds or areas.
type Filter struct {
	Devices []string       `json:"devices"`
	Kind    []devices.Kind `json:"kind"`
	Area    []string       `json:"area"`
}

func (f Filter) matches(d devices.Device) bool {
	return slices.Contains(f.Devices, d.ID) || slices.Contains(f.Kind, d.Kind) ||
		slices.ContainsFunc(f.Area, func(area string) bool { return strings.EqualFold(yamlfile.Clean(area), d.Area) })
}

// Announces reports whether Home Assistant is told of the device.
func (h HomeAssistant) Announces(d devices.Device) bool {
	return h.Discovery && (h.Only == nil || h.Only.matches(d)) && (h.Except == nil || !h.Except.matches(d))
}

func (c *checker) homeAssistant() {
	h := &c.cfg.HomeAssistant
	h.Prefix = strings.TrimRight(cmp.Or(h.Prefix, "homeassistant"), "/")
	c.note(c.at("home_assistant", "prefix"), drivers.CheckTopic("prefix", h.Prefix))
	for key, filter := range map[string]*Filter{"only": h.Only, "except": h.Except} {
		if filter == nil {
			continue
		}
		for _, id := range filter.Devices {
			c.named(c.at("home_assistant", key, "devices"), id)
		}
		for _, kind := range filter.Kind {
			if kind.Specs() == nil {
				c.Errorf(c.at("home_assistant", key, "kind"), "unknown kind %.40q; %s", kind, yamlfile.Suggest(string(kind), devices.Kinds()))
			}
		}
	}
}
