package zigbee2mqtt

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
)

// A thermostat's keys of the state message.
const (
	keySetpoint        = "occupied_heating_setpoint"
	keyVendorSetpoint  = "current_heating_setpoint"
	keyCoolingSetpoint = "occupied_cooling_setpoint"
	keyMode            = "system_mode"
	keyTemperature     = "local_temperature"
)

// systemModes names those values of hvacThermostat's systemMode that are modes of ours.
var systemModes = map[float64]string{0: devices.HVACOff, 1: devices.HVACAuto, 3: devices.HVACCool, 4: devices.HVACHeat}

// These models keep a value in an attribute or a code of their own, which their list does not show.
// The standard attribute, if they serve it too, could agree with an echo by chance.
var (
	ownSetpoint    = []string{"EER50000", "HP6000ZB", "TH-S04D"}
	ownTemperature = []string{"HQM-300Z"}
	ownMode        = []string{
		"4523430", "ALCANTARA2", "ALCANTARA3", "COZB0001", "CoZB_dha", "mTouch_One", "SPZB0001", "SRTS-A01", "TAFFETAS2/PERCALE2", "WT-A03E",
	}
)

// roomDrifts is how many degrees the bridge's temperature, which may be of the answer before, can differ from the raw one.
const roomDrifts = 1

func (c Config) describeThermostat(d *devices.Device) error {
	d.Traits.Timeout = 10 * time.Second
	if target := &d.Properties[0]; len(c.Range) > 0 {
		if len(c.Range) != 2 || max(c.Range[0], target.Min) >= min(c.Range[1], target.Max) {
			return errors.New("range needs the model's lowest and highest target in °C, like [5, 30]")
		}
		target.Min, target.Max = max(c.Range[0], target.Min), min(c.Range[1], target.Max)
	}
	if len(c.Modes) == 0 {
		return nil
	}
	if err := d.Add(devices.HVACMode); err != nil {
		return err
	}
	mode := &d.Properties[slices.Index(talk.Names(*d), devices.HVACMode)]
	for _, word := range c.Modes {
		if !slices.Contains(mode.Choices, word) {
			return fmt.Errorf("modes are of %s, not %.40q", strings.Join(mode.Choices, ", "), word)
		}
	}
	mode.Choices = slices.DeleteFunc(slices.Clone(mode.Choices), func(word string) bool { return !slices.Contains(c.Modes, word) })
	return nil
}

// checkSettings refuses what the model is listed not to take, since it would clamp or round that to something nobody asked for.
func (d *Driver) checkSettings(m model, set devices.State) error {
	n := d.bridge.node(d.cfg.Topic)
	mode, modes := set[devices.HVACMode], n.features[d.cfg.key(keyMode)]
	setpoint := n.features[d.cfg.key(m.setpoint)]
	if setpoint.Property == "" {
		return nil
	}
	if !mode.IsZero() && (!modes.settable() || !modes.offers(mode.String())) {
		return fmt.Errorf("this model has no mode %s", mode)
	}
	if set[devices.Target].IsZero() {
		return nil
	}
	if mode.IsZero() {
		d.mu.Lock()
		mode = d.published[devices.HVACMode]
		d.mu.Unlock()
	}
	target := set[devices.Target].Number()
	switch {
	case mode == devices.Text(devices.HVACCool) && n.features[d.cfg.key(keyCoolingSetpoint)].Property != "":
		return errors.New("target is its heating setpoint, and it cools by another")
	case setpoint.Max > setpoint.Min && (target < setpoint.Min || target > setpoint.Max):
		return fmt.Errorf("this model takes a target from %g to %g °C", setpoint.Min, setpoint.Max)
	case setpoint.Step > d.device.Properties[0].Step && math.Abs(math.Remainder(target, setpoint.Step)) > 0.01:
		return fmt.Errorf("this model takes steps of %g °C; write step: %[1]g in its entry", setpoint.Step)
	}
	return nil
}

// thermostatQuery asks for everything in one frame, since a radiator valve pays for each. It fails
// as a whole, so it leaves out what the bridge itself cannot ask for.
func (d *Driver) thermostatQuery() query {
	n := d.bridge.node(d.cfg.Topic)
	serves := func(name devices.Property, key string) bool {
		return d.device.Has(name) && (n.address == "" || n.features[d.cfg.key(key)].gettable())
	}
	q := query{Cluster: "hvacThermostat", Attributes: []string{"occupiedHeatingSetpoint"}}
	if serves(devices.HVACMode, keyMode) && !slices.Contains(ownMode, n.model) {
		q.Attributes = append(q.Attributes, "systemMode")
	}
	if serves(devices.Temperature, keyTemperature) && !slices.Contains(ownTemperature, n.model) {
		q.Attributes = append(q.Attributes, "localTemp")
	}
	return q
}

func decodeThermostat(values talk.Object) devices.State {
	const coldest, hottest = -27315, math.MaxInt16 // below is Zigbee's word for no value
	state := devices.State{}
	for name, attribute := range map[devices.Property]string{devices.Target: "occupiedHeatingSetpoint", devices.Temperature: "localTemp"} {
		if hundredths, ok := values.Between(attribute, coldest, hottest); ok {
			state[name] = devices.Number(hundredths / 100)
		}
	}
	if code, ok := values.Number("systemMode"); ok && systemModes[code] != "" {
		state[devices.HVACMode] = devices.Text(systemModes[code])
	}
	return state
}

// readThermostat gives the raw values that the bridge bears out.
func (d *Driver) readThermostat(ctx context.Context) (devices.State, error) {
	for s := (series{}); ; {
		a, err := d.ask(ctx, d.thermostatQuery())
		if err != nil {
			return nil, err
		}
		s.add(a)
		raw := decodeThermostat(a.values)
		state := d.borneOut(raw, a.published)
		switch {
		case raw[devices.Target].IsZero():
			return nil, errNoValue
		case len(state) < len(raw) && !s.spent(), s.asks == 1 && d.mayEchoMode():
			continue
		case state[devices.Target].IsZero():
			return nil, fmt.Errorf("its raw setpoint is %s °C, and Zigbee2MQTT does not bear that out", raw[devices.Target])
		}
		return state, nil
	}
}

// mayEchoMode reports whether no read has followed a mode's echo. Some models number their modes
// in their own way, and only a second answer shows what the bridge has made of the first.
func (d *Driver) mayEchoMode() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !d.sent[devices.HVACMode].IsZero() && !d.readAt.After(d.sentAt)
}

func (d *Driver) borneOut(raw, bridge devices.State) devices.State {
	o, _ := d.bridge.options(d.cfg.Topic)
	state, keys := devices.State{}, d.stateKeys()
	for i, spec := range d.device.Properties {
		ours, theirs := raw[spec.Name], bridge[spec.Name]
		agrees := ours == theirs || o.FilteredAttributes.match(keys[i])
		if spec.Type == devices.TypeNumber && !theirs.IsZero() {
			agrees = math.Abs(ours.Number()-theirs.Number()) <= choose(spec.Writable, spec.Tolerance, roomDrifts)
		}
		if agrees && !ours.IsZero() {
			state[spec.Name] = ours
		}
	}
	return state
}

// roomReport takes a changed temperature for the device's word: no command echoes one, so only a report changes the cache.
func (m message) roomReport() devices.Observation {
	was, is := m.before[devices.Temperature], m.state[devices.Temperature]
	changed := !was.IsZero() && !is.IsZero() && was != is
	if !changed || m.epoch != m.last.epoch {
		return devices.Observation{}
	}
	return devices.Observation{State: devices.State{devices.Temperature: is}, Evidence: devices.Reported}
}
