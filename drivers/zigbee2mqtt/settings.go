package zigbee2mqtt

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"readback/devices"
)

// settings is the part of the bridge's config that decides what its messages prove.
type settings struct {
	Advanced struct {
		CacheState *bool  `json:"cache_state"`
		Output     string `json:"output"`
	} `json:"advanced"`
	Defaults options            `json:"device_options"`
	Devices  map[string]options `json:"devices"`
}

type options struct {
	Name               string   `json:"friendly_name"`
	Optimistic         *bool    `json:"optimistic"`
	InvertCover        *bool    `json:"invert_cover"`
	Retain             *bool    `json:"retain"`
	StateAction        *bool    `json:"state_action"`
	Debounce           float64  `json:"debounce"`
	Throttle           float64  `json:"throttle"`
	FilteredCache      patterns `json:"filtered_cache"`
	FilteredOptimistic patterns `json:"filtered_optimistic"`
	FilteredAttributes patterns `json:"filtered_attributes"`
	// uncached is true if the bridge has no cache at all.
	uncached bool
	// output is json, attribute or attribute_and_json.
	output string
}

func isSet(option *bool) bool { return option != nil && *option }

type patterns []string

func (p patterns) match(key string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		matched, _ := regexp.MatchString("^"+pattern+"$", key) // one that Go cannot read matches nothing
		return matched
	})
}

func (p patterns) or(defaults patterns) patterns {
	if p == nil {
		return defaults
	}
	return p
}

func (b *Bridge) noteSettings(payload []byte) bool {
	var info struct {
		Config *settings `json:"config"`
	}
	if json.Unmarshal(payload, &info) != nil {
		return false
	}
	b.mu.Lock()
	b.settings = info.Config
	b.mu.Unlock()
	for _, d := range b.started() {
		d.reportTraits()
	}
	return true
}

// options returns a device's options over the bridge's defaults, and whether the bridge has told any.
func (b *Bridge) options(name string) (o options, told bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.settings
	if s == nil {
		return o, false
	}
	o, found := s.Devices[b.nodes[name].address]
	if !found {
		for _, other := range s.Devices {
			if other.Name == name {
				o = other
			}
		}
	}
	o.Optimistic, o.InvertCover = cmp.Or(o.Optimistic, s.Defaults.Optimistic), cmp.Or(o.InvertCover, s.Defaults.InvertCover)
	o.Retain, o.StateAction = cmp.Or(o.Retain, s.Defaults.Retain), cmp.Or(o.StateAction, s.Defaults.StateAction)
	o.output = s.Advanced.Output
	o.Debounce, o.Throttle = cmp.Or(o.Debounce, s.Defaults.Debounce), cmp.Or(o.Throttle, s.Defaults.Throttle)
	o.FilteredCache = o.FilteredCache.or(s.Defaults.FilteredCache)
	o.FilteredOptimistic = o.FilteredOptimistic.or(s.Defaults.FilteredOptimistic)
	o.FilteredAttributes = o.FilteredAttributes.or(s.Defaults.FilteredAttributes)
	o.uncached = s.Advanced.CacheState != nil && !*s.Advanced.CacheState
	return o, true
}

func (o options) echoes() bool { return o.Optimistic == nil || *o.Optimistic }

// passesRawReads reports whether the result of a raw read gets out. It travels as an echo.
func (o options) passesRawReads() bool {
	const sample = keyPrefix + "0a1b2c3d4e"
	return o.echoes() && !o.FilteredOptimistic.match(sample) && !o.FilteredAttributes.match(sample)
}

// fresh reports whether each of the keys gets into a message only when the device has just said it.
func (o options) fresh(keys []string, settable bool) bool {
	cached := slices.ContainsFunc(keys, func(key string) bool { return !o.uncached && !o.FilteredCache.match(key) })
	return !cached && (!settable || !o.echoes()) && o.Debounce == 0 && o.Throttle == 0
}

var errNoEvidence = errors.New("its answers cannot be told from an echo or the cache; " +
	"in Zigbee2MQTT, give it optimistic: false and a filtered_cache for its state")

// method is the best way to evidence that the config and the bridge's settings leave, or "" if there is none.
func (d *Driver) method() string {
	o, told := d.bridge.options(d.cfg.Topic)
	m := d.model()
	gettable := m.gettable // what /get cannot reach is kept in a vendor's cluster
	switch wish := d.cfg.Read; {
	case wish == readRaw || wish == readNone:
		return wish
	case m.power == keyWarning:
		return readNone
	case wish == "" && !d.device.Traits.Sleepy && m.standard() && o.passesRawReads():
		return readRaw
	case !d.settable() && (d.device.Traits.Sleepy || !gettable):
		return readReports
	case told && !o.fresh(d.stateKeys(), d.settable()), !told && wish == "":
		return ""
	case wish == readReports || !gettable:
		return readReports
	case m.battery && d.device.Kind == devices.Thermostat:
		return readReports // its answers to /get come too late to be told apart, and it reports each change
	}
	return readGet
}
