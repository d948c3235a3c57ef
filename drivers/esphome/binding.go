package esphome

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"readback/devices"
	"readback/internal/transport/espconn"
)

// timerSuffix ends the name of the number that docs/esphome.md adds for an entity.
const timerSuffix = " readback timer"

// binding is what a config means on one connection. New firmware may have other entities.
type binding struct {
	conn *espconn.Conn
	// timer and total may be nil.
	entity, timer, total *espconn.Entity
	codec
}

func bind(c Config, d devices.Device, conn *espconn.Conn) (*binding, error) {
	fitting := domains[d.Kind]
	switch {
	case c.Domain != "":
		fitting = []espconn.Domain{espconn.Domain(c.Domain)}
	case d.Kind == devices.Sensor && d.Properties[0].Type == devices.TypeBool:
		fitting = []espconn.Domain{espconn.BinarySensor}
	}
	e, err := find(conn.Node, c.Entity, c.Device, fitting)
	if err != nil {
		return nil, err
	}
	b := &binding{conn: conn, entity: e, codec: codecFor(c, d, e, conn.Node.Minor)}
	if d.Off() != nil && (c.Timer == nil || *c.Timer) {
		b.timer, _ = find(conn.Node, e.Name+timerSuffix, e.Device, []espconn.Domain{espconn.Number}) // most have none
	}
	if b.timer != nil && b.timer.Device != e.Device {
		b.timer = nil // it belongs to a namesake
	}
	if c.Total != "" {
		b.total, err = find(conn.Node, c.Total, c.Device, []espconn.Domain{espconn.Sensor})
	}
	return b, err
}

// find looks for a name in each domain in turn. Without a device, the node's own entities come before its sub-devices'.
func find(node espconn.Node, name, device string, fitting []espconn.Domain) (*espconn.Entity, error) {
	folded := espconn.Fold(name)
	named := keep(node.Entities, func(e *espconn.Entity) bool {
		return espconn.Fold(e.Name) == folded && (device == "" || espconn.Fold(e.Device) == espconn.Fold(device))
	})
	usable := keep(named, func(e *espconn.Entity) bool { return slices.Contains(fitting, e.Domain) })
	usable = prefer(usable, func(e *espconn.Entity) bool { return e.Device == "" })
	for _, domain := range fitting {
		usable = prefer(usable, func(e *espconn.Entity) bool { return e.Domain == domain })
	}
	usable = prefer(usable, func(e *espconn.Entity) bool { return e.Name == name })
	switch {
	case len(usable) == 1:
		return usable[0], nil
	case len(usable) > 1:
		return nil, fmt.Errorf("the ESPHome node has several entities named %.60q: %s; choose one with device", name, list(usable))
	case len(named) > 0:
		return nil, fmt.Errorf("the entity %.60q is a %s, and this entry needs one of %v; change its kind or class", name, named[0].Domain, fitting)
	}
	others := keep(node.Entities, func(e *espconn.Entity) bool { return slices.Contains(fitting, e.Domain) })
	if len(others) == 0 {
		return nil, fmt.Errorf("the ESPHome node has no entity named %.60q, and no %s at all", name, fitting[0])
	}
	return nil, fmt.Errorf("the ESPHome node has no entity named %.60q; it has %s", strings.TrimSpace(device+" "+name), list(others))
}

func keep(all []*espconn.Entity, wanted func(*espconn.Entity) bool) []*espconn.Entity {
	return slices.DeleteFunc(slices.Clone(all), func(e *espconn.Entity) bool { return !wanted(e) })
}

// prefer keeps the better ones, if there are any.
func prefer(all []*espconn.Entity, better func(*espconn.Entity) bool) []*espconn.Entity {
	if kept := keep(all, better); len(kept) > 0 {
		return kept
	}
	return all
}

func list(entities []*espconn.Entity) string {
	const most = 12
	var names []string
	for _, e := range entities[:min(len(entities), most)] {
		name := fmt.Sprintf("%.60q", e.Name)
		if e.Device != "" {
			name += fmt.Sprintf(" on %.60q", e.Device)
		}
		names = append(names, name)
	}
	if len(entities) > most {
		names = append(names, "and more")
	}
	return strings.Join(names, ", ")
}

var errNoState = errors.New("the entity has no state yet")

// observe grades a state, and leaves out the properties that the device does not have.
func (b *binding) observe(d devices.Device, state espconn.Message) (devices.Observation, error) {
	if b.entity.Missing(state) {
		return devices.Observation{}, errNoState
	}
	obs, err := b.decode(state)
	for name := range obs.State {
		if !d.Has(name) {
			delete(obs.State, name)
		}
	}
	obs.Evidence = devices.Reported
	if b.entity.Assumed || d.Traits.OneWay {
		obs.Evidence = devices.Assumed
	}
	return obs, err
}

// traits are the described ones, corrected by what the node has told.
func (b *binding) traits(described devices.Traits) *devices.Traits {
	described.Timer = described.Timer || b.timer != nil
	e := b.entity
	// The gateway takes a cover to be moving for the time of a write, unless it says so itself.
	silentMotor := e.Domain == espconn.Cover && !e.Info.Bool(coverHasPosition)
	if e.Domain == espconn.Switch || (e.Assumed && !silentMotor) {
		described.Timeout = switchTime // waiting longer would bring nothing
	}
	return &described
}
