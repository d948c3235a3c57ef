package matter

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
	mc "readback/internal/transport/matterconn"
)

// endpoint is one part of a node, as the server's cache describes it.
type endpoint struct {
	node   mc.Node
	number uint16
	device devices.Device
}

func (e endpoint) path(cluster mc.Cluster, attribute uint32) mc.Path {
	return mc.Path{Endpoint: e.number, Cluster: cluster, Attribute: attribute}
}

func (e endpoint) has(cluster mc.Cluster) bool { return e.node.Has(e.number, cluster) }

func (e endpoint) can(cluster mc.Cluster, features uint32) bool {
	return e.node.Can(e.number, cluster, features)
}

// cached is for what a device is, and for choosing a command. It is zero if the cache has no number.
func (e endpoint) cached(path mc.Path) float64 {
	n, _ := e.node.Attributes.Number(path)
	return n
}

// present keeps the paths that the device has, so that it is not asked for an optional attribute that it lacks.
func (e endpoint) present(paths ...mc.Path) []mc.Path {
	return slices.DeleteFunc(paths, func(p mc.Path) bool { return e.node.Attributes[p] == nil })
}

func (e endpoint) command(cluster mc.Cluster, name string, fields mc.Fields) mc.Command {
	return mc.Command{Path: e.path(cluster, 0), Name: name, Fields: fields}
}

// codec translates for one endpoint.
type codec struct {
	// paths are what a read asks for.
	paths []mc.Path
	// writable are the properties that it has besides its kind's first.
	writable []devices.Property
	decode   func(mc.Values) (devices.Observation, error)
	// encode is nil for what takes no command. The command that may start the device comes last.
	encode func(devices.Command) ([]mc.Command, error)
}

// clusters has, for each kind, the clusters that can make one, the best first.
var clusters = map[devices.Kind][]mc.Cluster{
	devices.Light:      {mc.OnOff},
	devices.Switch:     {mc.OnOff, mc.Valve},
	devices.Fan:        {mc.Fan, mc.OnOff},
	devices.Motor:      {mc.Fan, mc.OnOff},
	devices.Valve:      {mc.Valve, mc.OnOff},
	devices.Cover:      {mc.Covering},
	devices.Lock:       {mc.DoorLock},
	devices.Thermostat: {mc.Thermostat},
	devices.Button:     {mc.Switch},
}

var codecs = map[mc.Cluster]func(endpoint) codec{
	mc.OnOff: onOffCodec, mc.Fan: fanCodec, mc.Valve: valveCodec, mc.Covering: coverCodec, mc.DoorLock: lockCodec, mc.Thermostat: thermostatCodec,
	mc.Switch: func(endpoint) codec { return codec{} },
}

// binding is what a config means for a node as it is now.
type binding struct {
	endpoint
	codec
	// cluster is the one that makes it what it is. A sensor has none.
	cluster mc.Cluster
	// reachable is where a bridge says whether it is in touch with the device, and battery has its charge. Each may be nil.
	reachable, battery *mc.Path
}

func bind(c Config, d devices.Device, node mc.Node) (*binding, error) {
	b := &binding{endpoint: endpoint{node, uint16(max(c.Endpoint, 1)), d}}
	found := false
	if d.Kind == devices.Sensor {
		b.codec, found = sensorCodec(b.endpoint)
	} else if i := slices.IndexFunc(clusters[d.Kind], b.has); i >= 0 {
		b.cluster, found = clusters[d.Kind][i], true
		b.codec = codecs[b.cluster](b.endpoint)
	}
	if !found {
		return nil, b.mismatch()
	}
	const reachable, halfPercents = 17, 12
	owner, isBridged := node.BridgedAt(b.number)
	if isBridged {
		b.reachable = &mc.Path{Endpoint: owner, Cluster: mc.Bridged, Attribute: reachable}
		b.paths = append(b.paths, *b.reachable)
	}
	if cells := b.present(b.path(mc.PowerSource, halfPercents), mc.Path{Endpoint: owner, Cluster: mc.PowerSource, Attribute: halfPercents}); len(cells) > 0 {
		b.battery = &cells[0]
	}
	return b, nil
}

func (e endpoint) mismatch() error {
	all := e.node.Endpoints()
	if !slices.Contains(all, e.number) {
		return fmt.Errorf("the Matter node %d has no endpoint %d; it has %v", e.node.ID, e.number, all[:min(len(all), 20)])
	}
	what := strings.TrimSpace(e.device.Class + " " + string(e.device.Kind))
	return fmt.Errorf("endpoint %d of the Matter node %d is no %s; gateway discover shows what it is", e.number, e.node.ID, what)
}

func (b *binding) isBridged() bool { return b.reachable != nil }

// observe makes evidence of values, and leaves out the properties that the device does not have.
func (b *binding) observe(values mc.Values) (devices.Observation, error) {
	if b.isBridged() {
		if is, told := values.Number(*b.reachable); !told || is == 0 {
			return devices.Observation{}, errors.New("its bridge is not in touch with it")
		}
	}
	obs, err := b.decode(values)
	obs.State = talk.Known(obs.State)
	maps.DeleteFunc(obs.State, func(name devices.Property, _ devices.Value) bool { return !b.device.Has(name) })
	obs.Evidence, obs.Battery = devices.Reported, b.charge()
	return obs, err
}

func (b *binding) charge() *float64 {
	if b.battery == nil {
		return nil
	}
	if halves, told := b.node.Attributes.Number(*b.battery); told && halves >= 0 && halves <= 200 {
		return new(halves / 2)
	}
	return nil
}

// dozes reports whether the device listens only now and then, to spare its battery.
func (b *binding) dozes() bool { return b.node.Has(0, mc.Intermittent) }

// traits are the described ones, corrected by what the node is.
func (b *binding) traits() *devices.Traits {
	t := b.device.Traits
	t.Timer = t.Timer && b.cluster == mc.Valve
	if b.dozes() {
		t.ReadTimeout, t.Timeout = 20*time.Second, max(t.Timeout, 45*time.Second)
	}
	return &t
}

// need reads the attribute without which there is no answer.
func need(values mc.Values, path mc.Path, what string) (float64, error) {
	n, told := values.Number(path)
	switch {
	case told:
		return n, nil
	case string(values[path]) == "null":
		return 0, fmt.Errorf("the device does not know its %s", what)
	}
	return 0, fmt.Errorf("the device's answer lacks its %s", what)
}

// percent reads a part of full. It is zero only for zero, since nearly shut is not shut.
func percent(values mc.Values, path mc.Path, full float64) devices.Value {
	n, told := values.Number(path)
	if !told {
		return devices.Value{}
	}
	return share(n, full)
}

func share(n, full float64) devices.Value {
	switch {
	case n == 0:
		return devices.Number(0)
	case n > 0 && n <= full:
		return devices.Number(max(1, math.Round(100*n/full)))
	}
	return devices.Value{}
}

func whole(n float64) int { return int(math.Round(n)) }

// offered lists the properties whose flags are true.
func offered(flags map[devices.Property]bool) (names []devices.Property) {
	for name, has := range flags {
		if has {
			names = append(names, name)
		}
	}
	return names
}
