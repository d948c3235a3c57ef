// Package stophook stops outputs when the daemon is dead. It works from a list that the daemon
// left behind, so it needs neither the config nor the journal.
package stophook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"readback/devices"
	"readback/drivers/gpio"
	"readback/internal/catalog"
	"readback/internal/config"
	"readback/internal/store/atomicfile"
	"readback/reconcile"
	"readback/safety"
)

// FileName is the plan's name in a directory.
const FileName = "outputs.json"

// RunDirVariable names a directory in memory for a second copy, which a full or read-only card cannot leave stale.
const RunDirVariable = "READBACK_RUN_DIR"

const (
	// usualLimit gives a device the time to reconnect to the embedded broker.
	usualLimit = 15 * time.Second
	// longestLimit keeps the hook within the unit's TimeoutStopSec.
	longestLimit = 75 * time.Second
)

// Plan is what to stop, and how to reach it. Released forms must stay readable.
type Plan struct {
	DataDir string   `json:"data_dir"`
	Broker  Broker   `json:"broker"`
	Outputs []Output `json:"outputs"`
	// Keys are those of the outputs that the config has. The data directory has those of the others.
	Keys catalog.Keys `json:"keys,omitempty"`
}

// Broker is the part of the mqtt section that reaches devices. Without a URL it is the embedded one.
type Broker struct {
	URL      string         `json:"url,omitempty"`
	Listen   string         `json:"listen,omitempty"`
	Prefix   string         `json:"prefix"`
	Username string         `json:"username,omitempty"`
	Password string         `json:"password,omitempty"`
	TLS      config.MQTTTLS `json:"tls,omitzero"`
}

// Output is one device to stop. With neither Set nor Action, its pins are only put to rest.
type Output struct {
	Device devices.Device `json:"device"`
	Wiring string         `json:"wiring"`
	Set    devices.State  `json:"set,omitempty"`
	Action devices.Action `json:"action,omitempty"`
	// Always is true for what is stopped after a clean exit too.
	Always bool `json:"always,omitempty"`
	// After lists the devices that stop first, as a pump does before its zone, each for at most its Grace.
	After []string         `json:"after,omitempty"`
	Grace devices.Duration `json:"grace"`
	Limit devices.Duration `json:"limit"`
}

// NewPlan works out what a config leaves to stop. What is owed a shut-off is stopped after a clean
// exit too, also if it is essential or has left the config.
func NewPlan(cfg *config.Config, owed ...reconcile.Unit) Plan {
	m := cfg.MQTT
	plan := Plan{DataDir: absolute(cfg.DataDir), Broker: Broker{
		URL: m.URL, Listen: m.Listen, Prefix: m.Prefix, Username: m.Username, Password: m.Password,
		TLS: config.MQTTTLS{CA: absolute(m.TLS.CA), Cert: absolute(m.TLS.Cert), Key: absolute(m.TLS.Key)},
	}}
	dependants := map[string][]string{}
	for _, u := range cfg.House.Units {
		for _, needed := range (devices.Condition{All: u.Limits.Requires}).Devices() {
			dependants[needed] = append(dependants[needed], u.Device.ID)
		}
		if u.SuppliedBy != "" {
			dependants[u.Device.ID] = append(dependants[u.Device.ID], u.SuppliedBy)
		}
	}
	for _, u := range cfg.House.Units {
		if out, needed := outputOf(u); needed {
			out.After = slices.Compact(slices.Sorted(slices.Values(dependants[u.Device.ID])))
			plan.Outputs = append(plan.Outputs, out)
		}
	}
	for _, u := range owed {
		plan.owe(u, dependants[u.Device.ID])
	}
	plan.Keys = catalog.Keys{}
	for _, out := range plan.Outputs {
		maps.Copy(plan.Keys, cfg.Keys.Of(out.Wiring))
	}
	if !slices.ContainsFunc(plan.Outputs, Output.networked) {
		plan.Broker = Broker{} // its password need not lie here
	}
	return plan
}

func (p *Plan) owe(u reconcile.Unit, dependants []string) {
	if u.Volatile {
		return
	}
	out, _ := outputOf(u) // it is needed, whatever the config says
	out.Set, out.Action, out.Always, out.After = u.Device.Off(), "", true, dependants
	for i, planned := range p.Outputs {
		switch {
		case planned.Device.ID != u.Device.ID:
		case planned.Wiring == u.Wiring:
			p.Outputs[i] = out
			return
		default:
			out.Device.ID += " (as it was wired before)"
		}
	}
	p.Outputs = append(p.Outputs, out)
}

func outputOf(u reconcile.Unit) (out Output, needed bool) {
	d, off := u.Device, u.Device.Off()
	out = Output{
		Device: d, Wiring: u.Wiring, Grace: devices.Duration(u.Limits.Grace()),
		Limit: devices.Duration(min(max(usualLimit, d.Traits.Timeout, u.Verify.Timeout.Std()), longestLimit)),
	}
	pins, wired := catalog.GPIO(u.Wiring)
	timed := wired && slices.ContainsFunc(pins.Uses(d.Kind), func(use gpio.Use) bool { return use.Role == gpio.Momentary })
	guarded := safety.Guarded(d, u.Limits) || u.Limits.MaxOn.Limit() > 0
	spared := d.Essential || d.Undecided
	switch {
	case u.Volatile:
		return out, false
	case off != nil && !spared && (guarded || wired):
		// A pin has no timer of its own, so a valve or motor on one must not outlast even a clean exit.
		out.Set, out.Always = off, wired && guarded
	case timed:
		out.Always = true // a pulse always ends, also on a door or an essential valve
	case d.Can(devices.Stop) && !spared && !d.Traits.Pulsed && !d.Traits.StopMayStart:
		out.Action = devices.Stop
	default:
		return out, false
	}
	return out, true
}

// networked reports whether the output may need the broker.
func (o Output) networked() bool {
	_, wired := catalog.GPIO(o.Wiring)
	return !wired && !catalog.IsDirect(o.Wiring)
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return full
	}
	return path
}

// Save keeps the plan in a directory, whole or not at all. It writes nothing if the plan is there already.
func (p Plan) Save(dir string) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, FileName)
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	// Only its owner may read it, since it may hold the broker's password and keys.
	return atomicfile.Write(path, data, 0o600)
}

// Load returns the plan of the first directory that has a sound one. Empty names are passed over.
func Load(dirs ...string) (Plan, error) {
	var errs []error
	for _, dir := range dirs {
		if dir == "" {
			continue
		}
		var plan Plan
		path := filepath.Join(dir, FileName)
		data, err := os.ReadFile(path)
		if err == nil && (json.Unmarshal(data, &plan) != nil || plan.DataDir == "") {
			err = fmt.Errorf("%s is damaged", path)
		}
		if err == nil {
			return plan, nil
		}
		errs = append(errs, err)
	}
	return Plan{}, cmp.Or(errors.Join(errs...), os.ErrNotExist)
}

// SparingEssential returns the plan without what a config makes essential. The list may be older
// than that config, as on a full disk. What is owed as essential, after a trip, stays.
func (p Plan) SparingEssential(cfg *config.Config) Plan {
	essential := map[string]bool{}
	for _, u := range cfg.House.Units {
		if name := catalog.Identify(u.Device, u.Wiring); name != "" && u.Device.Essential {
			essential[name] = true
		}
	}
	p.Outputs = slices.DeleteFunc(slices.Clone(p.Outputs), func(o Output) bool {
		moves := len(o.Set) > 0 || o.Action != ""
		return moves && !o.Device.Essential && essential[catalog.Identify(o.Device, o.Wiring)]
	})
	return p
}
