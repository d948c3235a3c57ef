package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/internal/config/yamlfile"
	"readback/reconcile"
	"readback/safety"
)

// maxSuggested is how many mistakes get a suggestion, each of which takes a look at every device.
const maxSuggested = 20

// errReported stands for a device whose own mistake is already on the list.
var errReported = errors.New("already reported")

// house checks the devices, and then everything in which one device names another.
func (c *checker) house(doc document) {
	switch {
	case c.Root.Kind != yaml.MappingNode:
		return
	case yamlfile.Child(c.Root, "devices") == nil:
		c.Errorf(c.Root, "there are no devices; add a list under devices:")
	case c.at("devices").Kind == yaml.MappingNode && len(c.at("devices").Content) > 0 && yamlfile.Child(c.at("devices"), "id") == nil:
		c.Errorf(c.at("devices"), `devices is a list; begin each with a dash and its id, like "- id: porch_light"`)
		return
	case len(doc.Devices) > MaxDevices:
		c.Errorf(c.at("devices"), "one gateway takes at most %d devices; split the house over several", MaxDevices)
		return
	}
	for _, node := range doc.Devices {
		if node != nil {
			c.device(node)
		}
	}
	c.twins()
	meters := map[string]string{}
	for i, u := range c.cfg.House.Units {
		if c.broken[u.Device.ID] {
			continue
		}
		c.relations(u, c.nodes[i])
		if l := u.Limits; l.Budget.Amount > 0 {
			own := safety.SharedBudget{Devices: []string{u.Device.ID}, Limit: l.Budget, Meter: l.Meter}
			c.budget(own, yamlfile.At(c.nodes[i], "safety", "budget"), meters)
		}
	}
	for i, budget := range doc.Budgets {
		c.budget(budget, yamlfile.Item(c.at("budgets"), i), meters)
	}
	for i, trip := range doc.Trips {
		node := yamlfile.Item(c.at("trips"), i)
		if !idForm.MatchString(trip.ID) || slices.ContainsFunc(doc.Trips[:i], func(t safety.Trip) bool { return t.ID == trip.ID }) {
			c.Errorf(node, "each trip needs its own id of a-z, 0-9 and _")
		}
		c.trip(trip, node)
	}
	c.cfg.House.Budgets, c.cfg.House.Trips = doc.Budgets, doc.Trips
}

func (c *checker) find(id string) (devices.Device, error) {
	i, ok := c.index[id]
	switch {
	case !ok && c.Count() >= maxSuggested:
		return devices.Device{}, fmt.Errorf("there is no device %.70q", id)
	case !ok:
		return devices.Device{}, fmt.Errorf("there is no device %.70q; %s", id, yamlfile.Suggest(id, slices.Sorted(maps.Keys(c.index))))
	case c.broken[id]:
		return devices.Device{}, errReported
	}
	return c.cfg.House.Units[i].Device, nil
}

// named returns a device that the config refers to, or notes that there is none.
func (c *checker) named(at *yaml.Node, id string) (devices.Device, bool) {
	d, err := c.find(id)
	c.note(at, err)
	return d, err == nil
}

func (c *checker) note(at *yaml.Node, err error) {
	if err != nil && !errors.Is(err, errReported) {
		c.Errorf(at, "%v", err)
	}
}

func (c *checker) relations(u reconcile.Unit, node *yaml.Node) {
	id := u.Device.ID
	for key, conditions := range map[string][]devices.Condition{"requires": u.Limits.Requires, "excludes": u.Limits.Excludes} {
		for i, condition := range conditions {
			at := yamlfile.Item(yamlfile.At(node, "safety", key), i)
			c.note(at, condition.Validate(c.find))
			if slices.Contains(condition.Devices(), id) {
				c.Errorf(at, "%s cannot depend on itself; name another device", id)
			}
		}
	}
	if witness := u.Verify.Witness; witness != nil {
		at := yamlfile.At(node, "verify", "witness")
		if witness.Device == "" || witness.Device == id || witness.For != 0 || u.Device.Kind == devices.Dispenser || u.Device.Kind.ReadOnly() {
			c.Errorf(at, "a witness is one other device that shows this one to be on, open or locked, like {device: flow, above: 1}; a dispenser takes weight")
		} else {
			c.note(at, witness.Validate(c.find))
		}
	}
	if weight := u.Verify.Weight; weight != nil {
		at := yamlfile.At(node, "verify", "weight")
		scale, ok := c.named(at, weight.Device)
		if spec, _ := scale.Spec(devices.Measured); ok && (spec.Type != devices.TypeNumber || weight.PerPortion <= 0 || u.Device.Kind != devices.Dispenser) {
			c.Errorf(at, "weight is for a dispenser, and needs a sensor with a number and a per_portion above 0")
		}
	}
	if u.SuppliedBy != "" {
		at := yamlfile.At(node, "supplied_by")
		pump, ok := c.named(at, u.SuppliedBy)
		if ok && (pump.Kind.Power() == "" || pump.Essential || c.cfg.House.Units[c.index[pump.ID]].SuppliedBy != "" || !safety.Guarded(u.Device, u.Limits) || u.Device.Kind.Power() == "") {
			c.Errorf(at, "supplied_by goes on a valve, and names a pump that is not essential and has no supply of its own")
		}
	}
}

func (c *checker) budget(b safety.SharedBudget, at *yaml.Node, meters map[string]string) {
	if len(b.Devices) == 0 || (b.Limit.Amount == 0 && yamlfile.Child(at, "limit") == nil) {
		c.Errorf(at, "a budget needs devices and a limit, like {devices: [lawn, beds], limit: 2h/24h}")
	}
	for i, id := range b.Devices {
		d, ok := c.named(at, id)
		switch {
		case !ok || b.Limit.Amount == 0:
		case slices.Contains(b.Devices[:i], id):
			c.Errorf(at, "%s is listed twice; remove one", id)
		case d.Essential:
			c.Errorf(at, "%s is essential, so no budget may switch it off; use a trip", id)
		case (b.Limit.Unit == safety.UnitPortions) != (d.Kind == devices.Dispenser) || (d.Kind != devices.Dispenser && d.Kind.Power() == ""):
			c.Errorf(at, "a %s cannot have a budget in %s; portions are for dispensers, time and litres for what runs", d.Kind, b.Limit.Unit)
		case b.Meter != "" && meters[id] != "" && meters[id] != b.Meter:
			c.Errorf(at, "%s is already metered by %s; use one meter per device", id, meters[id])
		case b.Meter != "":
			meters[id] = b.Meter
		}
	}
	if b.Limit.Amount > 0 && (b.Limit.Unit == safety.UnitLitres) != (b.Meter != "") {
		c.Errorf(at, "a budget in litres needs a meter, like meter: flow, and no other budget takes one")
	} else if b.Meter != "" {
		if meter, ok := c.named(at, b.Meter); ok && !meter.Has(devices.Total) {
			c.Errorf(at, "the meter %s has no total; give it properties: [value, total]", b.Meter)
		}
	}
}

func (c *checker) trip(trip safety.Trip, node *yaml.Node) {
	c.note(yamlfile.At(node, "when"), trip.When.Validate(c.find))
	at := yamlfile.At(node, "stop")
	if len(trip.Stop) == 0 {
		c.Errorf(at, "a trip needs devices to stop, like stop: [pump]")
	}
	for _, id := range trip.Stop {
		if d, ok := c.named(at, id); ok && (d.Kind.ReadOnly() || d.Kind == devices.Lock || d.Kind == devices.Thermostat) {
			c.Errorf(at, "a %s has no stop; remove %s", d.Kind, id)
		}
	}
}
