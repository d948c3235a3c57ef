package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/config/yamlfile"
	"readback/reconcile"
	"readback/safety"
)

// names reads a step's short texts against a config.
type names struct {
	house reconcile.House
	units map[string]reconcile.Unit
}

func newNames(cfg *config.Config) names {
	n := names{house: cfg.House, units: map[string]reconcile.Unit{}}
	for _, unit := range cfg.House.Units {
		n.units[unit.Device.ID] = unit
	}
	return n
}

func (n names) device(id string) (devices.Device, error) {
	unit, ok := n.units[id]
	if !ok {
		return unit.Device, fmt.Errorf("there is no device %.60q; %s", id, yamlfile.Suggest(id, slices.Sorted(maps.Keys(n.units))))
	}
	return unit.Device, nil
}

func (n names) simulated(id string) (devices.Device, error) {
	d, err := n.device(id)
	if n.units[id].Volatile {
		err = fmt.Errorf("%s is virtual, so it has no simulator to disturb or to count on", id)
	}
	return d, err
}

// split takes "valve open=true" apart.
func split(text string) (id string, rest []string) {
	words := strings.Fields(text)
	if len(words) == 0 {
		return "", nil
	}
	return words[0], words[1:]
}

func parseState(pairs []string) (devices.State, error) {
	state := devices.State{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if _, twice := state[devices.Property(name)]; !ok || twice {
			return nil, fmt.Errorf("%.40q must be name=value, like on=true, and each name may come once", pair)
		}
		state[devices.Property(name)] = yamlfile.ParseValue(value)
	}
	return state, nil
}

func checkState(d devices.Device, state devices.State) (devices.State, error) {
	if len(state) == 0 {
		return nil, fmt.Errorf("say what of %s, like on=true", d.ID)
	}
	checked := devices.State{}
	for name, value := range state {
		spec, ok := d.Spec(name)
		if !ok {
			return nil, fmt.Errorf("%s has no property %.40q", d.ID, name)
		}
		var err error
		if checked[name], err = spec.Check(value); err != nil {
			return nil, fmt.Errorf("%s: %w", d.ID, err)
		}
	}
	return checked, nil
}

// state reads "valve open=false".
func (n names) state(text string) (devices.Device, devices.State, error) {
	id, pairs := split(text)
	d, err := n.device(id)
	if err != nil {
		return d, nil, err
	}
	state, err := parseState(pairs)
	if err == nil {
		state, err = checkState(d, state)
	}
	return d, state, err
}

// cutFor takes "for=10m" out of a list of words.
func cutFor(words []string) (rest []string, length devices.Duration, err error) {
	for _, word := range words {
		if text, ok := strings.CutPrefix(word, "for="); !ok {
			rest = append(rest, word)
		} else if err = length.UnmarshalText([]byte(text)); err != nil {
			return nil, 0, err
		}
	}
	return rest, length, nil
}

// request reads "valve open=true for=10m", "feeder portions=2" or "blinds stop".
// Whether the device takes it is for the gateway to say.
func (n names) request(text string) (req devices.Request, err error) {
	id, words := split(text)
	if _, err := n.device(id); err != nil {
		return req, err
	}
	req.Device = id
	if words, req.For, err = cutFor(words); err != nil {
		return req, err
	}
	if slices.Equal(words, []string{string(devices.Stop)}) {
		req.Action = devices.Stop
		return req, nil
	}
	if req.Set, err = parseState(words); err != nil {
		return req, err
	}
	if portions, ok := req.Set[safety.Portions]; ok {
		delete(req.Set, safety.Portions)
		if req.Action, req.Portions = devices.Dispense, int(portions.Number()); portions != devices.Number(float64(req.Portions)) {
			return req, fmt.Errorf("portions must be a whole number, not %.40q", portions)
		}
	}
	return req, nil
}

// choose returns the value that a word names.
func choose[T any](key string, word Word, choices map[Word]T) (T, error) {
	chosen, ok := choices[word]
	if !ok {
		return chosen, fmt.Errorf("%s cannot be %.40q; %s", key, word, yamlfile.Suggest(string(word), slices.Sorted(maps.Keys(choices))))
	}
	return chosen, nil
}
