// Package zigbeesim is a Zigbee2MQTT bridge with simulated bodies on its mesh, as seen over MQTT.
// Like the real one it echoes commands, repeats its cache in every message and replays it at start.
package zigbeesim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"readback/simulators"
)

// message is a JSON object as the bridge passes them around.
type message = map[string]any

// Options are the bridge's own. Zero fields are as it ships.
type Options struct {
	Base string
	// AttributeOutput publishes each key on a topic of its own, in place of JSON.
	AttributeOutput bool
	// Groups has the members' names under each group's name.
	Groups map[string][]string
}

// Bridge is a running bridge.
type Bridge struct {
	Options
	wire simulators.Wire

	mu      sync.Mutex
	devices []*Device
	nodes   map[string]*node
	listing *time.Timer
	cancels []func()
}

// node is one radio, which its endpoints share.
type node struct {
	address string
	cache   message
}

// NewBridge returns a bridge that runs while it has devices.
func NewBridge(options Options, wire simulators.Wire) *Bridge {
	options.Base = cmp.Or(options.Base, "zigbee2mqtt")
	return &Bridge{Options: options, wire: wire, nodes: map[string]*node{}}
}

func (b *Bridge) send(topic string, value any, retain bool) {
	payload, _ := json.Marshal(value)                  // messages hold only what JSON can
	_ = b.wire.Send(b.Base+"/"+topic, payload, retain) // the bridge cannot help a broker that is down
}

func (b *Bridge) join(d *Device) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.nodes[d.Name] == nil {
		b.nodes[d.Name] = &node{address: fmt.Sprintf("0x00124b%010x", len(b.nodes)+1), cache: message{}}
	}
	d.node = b.nodes[d.Name]
	if b.devices = append(b.devices, d); len(b.devices) == 1 {
		b.send("bridge/state", message{"state": "online"}, true)
		for name, members := range b.Groups {
			b.cancels = append(b.cancels, b.wire.Listen(b.Base+"/"+name+"/set", func(_ string, payload []byte) { b.broadcast(members, payload) }))
		}
	}
	if b.listing == nil { // one list for a house that starts all at once
		b.listing = time.AfterFunc(time.Millisecond, b.list)
	}
}

func (b *Bridge) leave(d *Device) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.devices = slices.DeleteFunc(b.devices, func(other *Device) bool { return other == d }); len(b.devices) == 0 {
		for _, cancel := range b.cancels {
			cancel()
		}
		b.cancels = nil
	}
}

func (b *Bridge) broadcast(members []string, payload []byte) {
	b.mu.Lock()
	all := slices.Clone(b.devices)
	b.mu.Unlock()
	for _, d := range all {
		var request message
		if slices.Contains(members, d.Name) && json.Unmarshal(payload, &request) == nil {
			d.body.Receive(true, func() { d.set(request) })
			d.echo(request) // a broadcast has no acknowledgement, so even a dead member is shown as changed
		}
	}
}

func (b *Bridge) list() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listing = nil
	if len(b.devices) == 0 {
		return
	}
	exposes, battery, settings := map[string][]message{}, map[string]bool{}, message{}
	for _, d := range b.devices {
		exposes[d.Name] = append(exposes[d.Name], d.allExposes()...)
		battery[d.Name] = battery[d.Name] || d.Battery
		options := message{
			"friendly_name": d.Name, "optimistic": !d.NoEcho, "invert_cover": d.InvertCover, "retain": d.Retain, "state_action": d.StateAction,
		}
		if d.NoCache {
			options["filtered_cache"] = []string{".*"}
		}
		settings[d.node.address] = options
	}
	list := []message{{"friendly_name": "Coordinator", "ieee_address": "0x00124b0000000000", "type": "Coordinator", "definition": nil}}
	for _, name := range slices.Sorted(maps.Keys(exposes)) {
		list = append(list, message{
			"friendly_name": name, "ieee_address": b.nodes[name].address, "type": pick(battery[name], "EndDevice", "Router"),
			"power_source": pick(battery[name], "Battery", "Mains (single phase)"),
			"definition":   message{"vendor": "Simulated", "model": "sim", "exposes": exposes[name]},
		})
	}
	groups := []message{}
	for _, name := range slices.Sorted(maps.Keys(b.Groups)) {
		var members []message
		for _, member := range b.Groups[name] {
			if n := b.nodes[member]; n != nil {
				members = append(members, message{"ieee_address": n.address, "endpoint": 1})
			}
		}
		groups = append(groups, message{"id": len(groups) + 1, "friendly_name": name, "members": members})
	}
	advanced := message{"cache_state": true, "output": pick(b.AttributeOutput, "attribute", "json")}
	b.send("bridge/info", message{"config": message{"advanced": advanced, "devices": settings}}, true)
	b.send("bridge/devices", list, true)
	b.send("bridge/groups", groups, true)
}

// Restart takes the bridge down and up again, which replays its cache as live messages.
func (b *Bridge) Restart() {
	b.send("bridge/state", message{"state": "offline"}, true)
	b.send("bridge/state", message{"state": "online"}, true)
	b.mu.Lock()
	all := slices.Clone(b.devices)
	b.mu.Unlock()
	for _, d := range all {
		d.publish(nil)
	}
}

// publish lays news over the cache and sends all of it.
func (d *Device) publish(news message) {
	b := d.bridge
	b.mu.Lock()
	defer b.mu.Unlock()
	whole := maps.Clone(d.node.cache)
	for key, value := range news {
		whole[d.suffixed(key)] = value
		if !d.NoCache && !strings.HasPrefix(key, "action") {
			d.node.cache[d.suffixed(key)] = value
		}
	}
	if b.AttributeOutput {
		b.sendAttributes(d.Name+"/", whole, d.Retain)
	} else if len(whole) > 0 {
		b.send(d.Name, whole, d.Retain)
	}
}

func (b *Bridge) sendAttributes(prefix string, fields message, retain bool) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if inner, nested := fields[key].(message); nested {
			b.sendAttributes(prefix+key+"-", inner, retain)
		} else {
			_ = b.wire.Send(b.Base+"/"+prefix+key, fmt.Append(nil, fields[key]), retain)
		}
	}
}
