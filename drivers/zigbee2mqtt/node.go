package zigbee2mqtt

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"readback/devices"
)

// node is what the driver keeps of an entry in the bridge's device list.
type node struct {
	address, model string
	// features has what the device exposes, by key in the state message.
	features map[string]expose
	// endpoints is true if it has several channels, and actuator if it has anything to switch or move.
	endpoints, actuator, battery bool
	// clusters has the endpoints that serve each cluster, lowest first.
	clusters map[string][]int
	// reported has the first endpoint that the bridge has asked to report each cluster.attribute.
	reported map[string]int
	// shiftsDivisor is true for a meter whose unit changes with its load.
	shiftsDivisor bool
}

type expose struct {
	Type     string `json:"type"`
	Property string `json:"property"`
	Endpoint string `json:"endpoint"`
	Unit     string `json:"unit"`
	Access   int    `json:"access"`
	// On, Off and Values stay raw, so that one odd definition does not spoil the whole list.
	On       json.RawMessage   `json:"value_on"`
	Off      json.RawMessage   `json:"value_off"`
	Values   []json.RawMessage `json:"values"`
	Min      float64           `json:"value_min"`
	Step     float64           `json:"value_step"`
	Max      float64           `json:"value_max"`
	Features []expose          `json:"features"`
}

// The bits of an expose's access.
const accessSet, accessGet = 2, 4

func (e expose) settable() bool { return e.Access&accessSet != 0 }
func (e expose) gettable() bool { return e.Access&accessGet != 0 }

func (e expose) offers(word string) bool {
	return slices.ContainsFunc(e.Values, func(raw json.RawMessage) bool { return valueOf(raw, devices.Value{}) == devices.Text(word) })
}

func valueOf(raw json.RawMessage, fallback devices.Value) devices.Value {
	var value devices.Value
	if json.Unmarshal(raw, &value) != nil || value.IsZero() {
		return fallback
	}
	return value
}

func (n *node) add(exposes []expose) {
	for _, e := range exposes {
		n.endpoints = n.endpoints || e.Endpoint != ""
		n.actuator = n.actuator || slices.Contains([]string{"light", "switch", "cover", "lock", "fan"}, e.Type)
		if e.Property == "" {
			n.add(e.Features)
		} else if _, taken := n.features[e.Property]; !taken {
			n.features[e.Property] = e
		}
	}
}

// listEntry is a device in bridge/devices.
type listEntry struct {
	Name         string `json:"friendly_name"`
	Address      string `json:"ieee_address"`
	Type         string `json:"type"`
	PowerSource  string `json:"power_source"`
	Manufacturer string `json:"manufacturer"`
	Definition   struct {
		Model   string   `json:"model"`
		Exposes []expose `json:"exposes"`
	} `json:"definition"`
	Endpoints map[int]struct {
		Clusters struct {
			Input []string `json:"input"`
		} `json:"clusters"`
		Reportings []struct {
			Cluster   string          `json:"cluster"`
			Attribute json.RawMessage `json:"attribute"`
		} `json:"configured_reportings"`
	} `json:"endpoints"`
}

func (e listEntry) node() node {
	n := node{
		address: e.Address, model: e.Definition.Model,
		features: map[string]expose{}, clusters: map[string][]int{}, reported: map[string]int{},
	}
	n.add(e.Definition.Exposes)
	for _, id := range slices.Sorted(maps.Keys(e.Endpoints)) {
		for _, cluster := range e.Endpoints[id].Clusters.Input {
			n.clusters[cluster] = append(n.clusters[cluster], id)
		}
		for _, r := range e.Endpoints[id].Reportings {
			place := r.Cluster + "." + valueOf(r.Attribute, devices.Value{}).String()
			n.reported[place] = cmp.Or(n.reported[place], id)
		}
	}
	// Some battery devices call themselves mains-powered.
	_, tellsCharge := n.features["battery"]
	n.battery = e.PowerSource == "Battery" || (e.Type == "EndDevice" && tellsCharge)
	// IKEA's plugs that were paired with an older bridge shift theirs without a report.
	n.shiftsDivisor = n.reported[divisorQuery.place()] != 0 || e.Manufacturer == "IKEA of Sweden"
	return n
}

func (b *Bridge) noteNodes(payload []byte) bool {
	var list []json.RawMessage
	if json.Unmarshal(payload, &list) != nil {
		return false
	}
	nodes, understood := make(map[string]node, len(list)), true
	for _, raw := range list {
		var entry listEntry
		if json.Unmarshal(raw, &entry) != nil {
			understood = false // what could be read of it still counts
		}
		nodes[entry.Name] = entry.node()
	}
	b.mu.Lock()
	b.nodes = nodes
	b.mu.Unlock()
	for _, d := range b.started() {
		d.reportTraits()
	}
	return understood
}

func (b *Bridge) node(name string) node {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.nodes[name]
}
