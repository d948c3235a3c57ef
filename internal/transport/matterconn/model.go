package matterconn

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"readback/devices"
)

// Cluster is a cluster's id, as in the Matter specification.
type Cluster uint32

// The clusters that are understood.
const (
	OnOff         Cluster = 6
	Level         Cluster = 8
	Descriptor    Cluster = 29
	Basic         Cluster = 40
	PowerSource   Cluster = 47
	Bridged       Cluster = 57
	Switch        Cluster = 59
	BooleanState  Cluster = 69
	Intermittent  Cluster = 70
	SmokeAlarm    Cluster = 92
	Valve         Cluster = 129
	Electrical    Cluster = 144
	DoorLock      Cluster = 257
	Covering      Cluster = 258
	Pump          Cluster = 512
	Thermostat    Cluster = 513
	Fan           Cluster = 514
	Color         Cluster = 768
	Illuminance   Cluster = 1024
	Temperature   Cluster = 1026
	Pressure      Cluster = 1027
	Flow          Cluster = 1028
	Humidity      Cluster = 1029
	Occupancy     Cluster = 1030
	CarbonDioxide Cluster = 1037
	FineDust      Cluster = 1066
)

var understood = []Cluster{
	OnOff, Level, Descriptor, Basic, PowerSource, Bridged, Switch, BooleanState, Intermittent, SmokeAlarm, Valve, Electrical, DoorLock,
	Covering, Pump, Thermostat, Fan, Color, Illuminance, Temperature, Pressure, Flow, Humidity, Occupancy, CarbonDioxide, FineDust,
}

// FeatureMap is the attribute in which each cluster says what it can do.
const FeatureMap = 65532

// FirstTestNode begins the ids of imported test nodes, for which a server answers from its memory.
const FirstTestNode = 900_000

// maxValue is the size of the largest value that is kept.
const maxValue = 2048

// Path names an attribute of a node.
type Path struct {
	Endpoint  uint16
	Cluster   Cluster
	Attribute uint32
}

// MarshalText writes a path like 1/6/0.
func (p Path) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%d/%d/%d", p.Endpoint, p.Cluster, p.Attribute), nil
}

func parsePath(text string) (p Path, ok bool) {
	parts := strings.Split(text, "/")
	if len(parts) != 3 {
		return p, false
	}
	endpoint, badEndpoint := strconv.ParseUint(parts[0], 10, 16)
	cluster, badCluster := strconv.ParseUint(parts[1], 10, 32)
	attribute, badAttribute := strconv.ParseUint(parts[2], 10, 32)
	return Path{uint16(endpoint), Cluster(cluster), uint32(attribute)}, errors.Join(badEndpoint, badCluster, badAttribute) == nil
}

// Values are attributes of one node.
type Values map[Path]json.RawMessage

// UnmarshalJSON keeps only what may be needed, since a node has hundreds of attributes.
func (v *Values) UnmarshalJSON(data []byte) error {
	var all map[string]json.RawMessage
	err := json.Unmarshal(data, &all)
	*v = Values{}
	for text, value := range all {
		if path, ok := parsePath(text); ok && isKept(path, value) {
			(*v)[path] = value
		}
	}
	return err
}

func isKept(path Path, value json.RawMessage) bool {
	const firstGlobal = 65528
	return len(value) <= maxValue && slices.Contains(understood, path.Cluster) && (path.Attribute < firstGlobal || path.Attribute == FeatureMap)
}

// Number reads a number, or a flag as 1 or 0. Null, a missing path and a server's note of a failure are none.
func (v Values) Number(p Path) (float64, bool) {
	var value devices.Value
	if json.Unmarshal(v[p], &value) != nil || value.IsZero() || value.Type() == devices.TypeText {
		return 0, false
	}
	return value.Number(), true
}

// Text reads a string, or else returns "".
func (v Values) Text(p Path) (text string) {
	_ = json.Unmarshal(v[p], &text) // anything else is no text
	return text
}

// Node is the server's cache of one device. It tells what the device has, and is never evidence of its state.
type Node struct {
	ID         uint64 `json:"node_id"`
	Available  bool   `json:"available"`
	Attributes Values `json:"attributes"`
}

// Has reports whether an endpoint has a cluster.
func (n Node) Has(endpoint uint16, cluster Cluster) bool {
	if n.Attributes[Path{endpoint, cluster, FeatureMap}] != nil || n.Attributes[Path{endpoint, cluster, 0}] != nil {
		return true
	}
	const serverList = 1
	var listed []Cluster
	_ = json.Unmarshal(n.Attributes[Path{endpoint, Descriptor, serverList}], &listed) // without a list it has none
	return slices.Contains(listed, cluster)
}

// Can reports whether a cluster has any of some features.
func (n Node) Can(endpoint uint16, cluster Cluster, features uint32) bool {
	bits, _ := n.Attributes.Number(Path{endpoint, cluster, FeatureMap})
	return uint32(bits)&features != 0
}

// Endpoints lists them in order, without the root.
func (n Node) Endpoints() []uint16 {
	seen := map[uint16]bool{}
	for path := range n.Attributes {
		seen[path.Endpoint] = true
	}
	delete(seen, 0)
	return slices.Sorted(maps.Keys(seen))
}

// Is reports whether an endpoint has any of some device types.
func (n Node) Is(endpoint uint16, deviceTypes ...uint32) bool {
	type entry struct {
		ByTag  uint32 `json:"0"`
		ByName uint32 `json:"deviceType"`
	}
	var list []entry
	_ = json.Unmarshal(n.Attributes[Path{endpoint, Descriptor, 0}], &list) // without a list it is of no type
	return slices.ContainsFunc(list, func(e entry) bool { return slices.Contains(deviceTypes, max(e.ByTag, e.ByName)) })
}

// BridgedAt finds the endpoint that describes the bridged device to which an endpoint belongs.
func (n Node) BridgedAt(endpoint uint16) (at uint16, isBridged bool) {
	if n.Has(endpoint, Bridged) {
		return endpoint, true
	}
	const partsList = 3
	for path, value := range n.Attributes {
		if path != (Path{path.Endpoint, Descriptor, partsList}) || !n.Has(path.Endpoint, Bridged) {
			continue
		}
		var parts []uint16
		if json.Unmarshal(value, &parts) == nil && slices.Contains(parts, endpoint) {
			return path.Endpoint, true
		}
	}
	return 0, false
}
