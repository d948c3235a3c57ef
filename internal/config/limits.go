package config

import (
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/internal/config/yamlfile"
	"readback/reconcile"
	"readback/safety"
)

// limits checks that a device's limits fit it, and that a risky one has some.
// Clean is false if a mistake in the entry may be why one is missing.
func (c *checker) limits(u reconcile.Unit, node *yaml.Node, clean bool) {
	d, l := u.Device, u.Limits
	at := func(key string) *yaml.Node { return yamlfile.At(node, "safety", key) }
	if d.Kind.ReadOnly() {
		if !reflect.ValueOf(l).IsZero() || u.Enforce || d.Essential || u.SuppliedBy != "" {
			c.Errorf(yamlfile.At(node, "safety"), "a %s is never written to; remove safety, enforce, essential and supplied_by", d.Kind)
		}
		return
	}
	runs, risky := d.Kind.Power() != "", d.Risk == devices.Irreversible
	mayBeMistyped := !clean && yamlfile.Child(node, "safety") != nil
	switch {
	case mayBeMistyped:
	case risky && l.MaxOn == 0 && (d.Kind == devices.Valve || d.Kind == devices.Motor):
		c.Errorf(at("max_on"), "%s is an irreversible %s without a time limit; add safety: {max_on: 30m}, or max_on: none", d.ID, d.Kind)
	case risky && d.Kind == devices.Dispenser && l.Rate.Count == 0 && l.Budget.Amount == 0 && len(l.Range) == 0:
		c.Errorf(at("budget"), "%s is a dispenser without limits; add safety: {budget: 4 portions/24h}", d.ID)
	}
	blind := d.Traits.OneWay || (d.Kind == devices.Dispenser && !d.Has(devices.Dispensed) && u.Verify.Weight == nil)
	if risky && blind && !d.Unverified {
		c.Errorf(node, "%s is irreversible and can give no evidence; add a sensor to its driver, or accept that with unverified: true", d.ID)
	}
	if !runs && (l.MaxOn.Limit() > 0 || l.MinOff != 0) {
		c.Errorf(at("max_on"), "a %s is never on, so max_on and min_off do not apply; use rate", d.Kind)
	}
	if d.Essential && l.MaxOn.Limit() > 0 {
		c.Errorf(at("max_on"), "an essential device must stay on; use max_on: none, or remove essential")
	}
	if u.Enforce && safety.Guarded(d, l) {
		c.Errorf(yamlfile.At(node, "enforce"), "enforce would restart %s after somebody stopped it; it is only for harmless devices", d.ID)
	}
	if !slices.Contains([]safety.Approve{"", safety.ApproveAgents, safety.ApproveAlways, safety.ApproveNever}, l.Approve) {
		c.Errorf(at("approve"), "approve must be agents, always or never, not %.40q", l.Approve)
	}
	if l.LockoutAfter < 0 {
		c.Errorf(at("lockout_after"), "lockout_after must be at least 1")
	}
	if v := u.Verify; v.Timeout != 0 && v.Timeout <= v.Settle {
		c.Errorf(yamlfile.At(node, "verify", "timeout"), "timeout must be longer than settle, or nothing could be verified")
	}
	c.envelope(d, l, at)
}

func (c *checker) envelope(d devices.Device, l safety.Limits, at func(string) *yaml.Node) {
	var numeric []devices.Property
	for _, spec := range d.Properties {
		if spec.Writable && spec.Type == devices.TypeNumber {
			numeric = append(numeric, spec.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.MaxStep)) {
		if !slices.Contains(numeric, name) {
			c.Errorf(at("max_step"), "%s has no number %q to limit; %s", d.ID, name, yamlfile.Suggest(string(name), numeric))
		} else if l.MaxStep[name] <= 0 {
			c.Errorf(at("max_step"), "max_step must be above 0")
		}
	}
	if d.Kind == devices.Dispenser {
		numeric = append(numeric, safety.Portions)
	}
	for _, name := range slices.Sorted(maps.Keys(l.Range)) {
		if !slices.Contains(numeric, name) {
			c.Errorf(at("range"), "%s has no number %q to limit; %s", d.ID, name, yamlfile.Suggest(string(name), numeric))
		} else if r := l.Range[name]; r[0] > r[1] {
			c.Errorf(at("range"), "the range of %s is backwards; write [%g, %g]", name, r[1], r[0])
		}
	}
}
