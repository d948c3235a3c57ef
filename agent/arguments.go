package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"readback/devices"
	"readback/internal/plaintext"
	"readback/internal/strictjson"
)

// wholeHouse is the area that stands for every area.
const wholeHouse = "all"

var errNoObject = errors.New("the arguments are not a valid JSON object; send the call again")

// decode refuses an unknown argument: a misspelt "for" must not leave a valve open for longer.
func decode[T any](arguments json.RawMessage) (value T, err error) {
	if !json.Valid(arguments) || arguments[0] != '{' {
		return value, errNoObject
	}
	if value, err = strictjson.Decode[T](arguments); err != nil {
		return value, fmt.Errorf("%w; see the tool's schema", err)
	}
	return value, nil
}

// selection is the part of a typed write's arguments that chooses devices.
type selection struct {
	Device  string   `json:"device"`
	Devices []string `json:"devices"`
	Area    string   `json:"area"`
}

// splitArguments leaves out what is null or empty, since some models fill in every field.
func splitArguments(arguments json.RawMessage) (chosen selection, values devices.State, err error) {
	all, err := decode[map[string]json.RawMessage](arguments)
	if err != nil {
		return chosen, nil, err
	}
	if json.Unmarshal(arguments, &chosen) != nil {
		return chosen, nil, errors.New("device and area must be strings, and devices a list of strings")
	}
	values = devices.State{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		var value devices.Value
		switch err := json.Unmarshal(all[name], &value); {
		case name == "device" || name == "devices" || name == "area":
		case err != nil:
			return chosen, nil, fmt.Errorf("%.40q: %w", name, err)
		case !value.IsZero() && value != devices.Text(""):
			values[devices.Property(name)] = unquoted(value)
		}
	}
	return chosen, values, nil
}

// unquoted takes "true" and "40" for what they plainly mean. No text property has such values.
func unquoted(v devices.Value) devices.Value {
	if v.Type() != devices.TypeText {
		return v
	}
	if text := strings.ToLower(v.String()); text == "true" || text == "false" {
		return devices.Bool(text == "true")
	}
	if n, err := strconv.ParseFloat(v.String(), 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
		return devices.Number(n)
	}
	return v
}

func requestOf(kind devices.Kind, values devices.State) (req devices.Request, err error) {
	take := func(name devices.Property) devices.Value {
		defer delete(values, name)
		return values[name]
	}
	if runFor := take("for"); !runFor.IsZero() {
		if err := req.For.UnmarshalText([]byte(runFor.String())); err != nil || req.For == 0 {
			return req, errors.New("for must be a time with its unit, like 90s or 10m, or be left out")
		}
	}
	if stop := take("stop"); stop.Bool() {
		req.Action = devices.Stop
	} else if !stop.IsZero() && stop.Type() != devices.TypeBool {
		return req, errors.New("stop must be true or false")
	}
	if kind == devices.Dispenser {
		portions := cmp.Or(take("portions"), devices.Number(1))
		if n := portions.Number(); portions.Type() != devices.TypeNumber || n != math.Trunc(n) || n < 1 || n > devices.MaxPortions {
			return req, fmt.Errorf("portions must be a whole number from 1 to %d", devices.MaxPortions)
		}
		req.Action, req.Portions = devices.Dispense, int(portions.Number())
	}
	if len(values) > 0 {
		req.Set = values
	} else if req.Action == "" {
		return req, fmt.Errorf("say what to set, like %s", kind.Specs()[0].Name)
	}
	return req, nil
}

// planWrites turns a typed write's arguments into valid requests, or into none.
// Named devices must all take it; of an area, those that take it are chosen.
func (a *Agent) planWrites(t *task, kind devices.Kind, arguments json.RawMessage) ([]devices.Request, error) {
	chosen, values, err := splitArguments(arguments)
	if err != nil {
		return nil, err
	}
	members, named, err := chosen.of(kind, a.house.Devices(t.caller))
	if err != nil {
		return nil, err
	}
	req, err := requestOf(kind, values)
	if err != nil {
		return nil, err
	}
	var requests []devices.Request
	for _, s := range members {
		var target devices.State
		if target, err = req.Validate(s.Device); err != nil && named {
			return nil, fmt.Errorf("%w; nothing was sent", err)
		} else if err != nil {
			t.details.LeftOut = append(t.details.LeftOut, s.ID)
			continue
		}
		if running, known := s.Running(target); known && !running && s.OftenUnpowered && len(members) > 1 {
			t.excuse(s.ID)
		}
		req.Device = s.ID
		requests = append(requests, req)
	}
	if len(requests) == 0 {
		return nil, fmt.Errorf("no %s there takes this: %w", kind, err)
	}
	if !named {
		t.details.LeftOut = append(t.details.LeftOut, chosen.passedOver(kind, a.house.Devices(t.caller))...)
	}
	return requests, nil
}

// passedOver lists the devices in the area that no group includes.
func (chosen selection) passedOver(kind devices.Kind, house []devices.Status) (ids []string) {
	for _, s := range house {
		there := strings.EqualFold(chosen.Area, wholeHouse) || strings.EqualFold(chosen.Area, s.Area)
		if there && s.Kind == kind && !(devices.Group{}).Includes(s.Device) {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

// of returns the chosen devices. A name outranks an area, which models like to add to it.
func (chosen selection) of(kind devices.Kind, house []devices.Status) (members []devices.Status, named bool, err error) {
	for _, name := range append(chosen.Devices, chosen.Device) {
		if name == "" {
			continue
		}
		s, err := findDevice(house, name)
		if err != nil {
			return nil, true, err
		}
		if s.Kind != kind {
			return nil, true, fmt.Errorf("%s is a %s; use %s", s.ID, s.Kind, writeToolName(s.Kind))
		}
		if !slices.Contains(idsOf(members), s.ID) {
			members = append(members, s)
		}
	}
	if len(members) > 0 {
		return members, true, nil
	}
	if chosen.Area == "" {
		return nil, false, errors.New("give device, devices or area")
	}
	group := devices.Group{Area: chosen.Area, Kind: kind}
	if strings.EqualFold(chosen.Area, wholeHouse) {
		group.Area = ""
	}
	members = slices.DeleteFunc(slices.Clone(house), func(s devices.Status) bool { return !group.Includes(s.Device) })
	if len(members) == 0 {
		return nil, false, fmt.Errorf("no %s is in the area %s; essential devices must be named. %s", kind, label(chosen.Area), areaLine(house))
	}
	return members, false, nil
}

// findDevice takes an id, or a name that only one device has. It never guesses.
func findDevice(house []devices.Status, name string) (devices.Status, error) {
	var named []devices.Status
	for _, s := range house {
		if s.ID == name {
			return s, nil
		}
		if slices.ContainsFunc(append([]string{s.ID, s.Name}, s.Aliases...), func(other string) bool { return strings.EqualFold(other, name) }) {
			named = append(named, s)
		}
	}
	if len(named) == 1 {
		return named[0], nil
	}
	if len(named) > 1 {
		return devices.Status{}, fmt.Errorf("%s could be %s; use one id", label(name), plaintext.Shorten(strings.Join(idsOf(named), " or "), 200))
	}
	short, near := strings.ToLower(plaintext.Shorten(name, maxName)), []string{}
	for _, s := range house {
		if len(near) < 3 && len(short) > 2 && (strings.Contains(s.ID, short) || levenshtein.ComputeDistance(s.ID, short) <= len(short)/4+1) {
			near = append(near, s.ID)
		}
	}
	if len(near) > 0 {
		return devices.Status{}, fmt.Errorf("there is no device %s; similar ids are %s, and %s finds more", label(name), strings.Join(near, ", "), toolList)
	}
	return devices.Status{}, fmt.Errorf("there is no device %s; find its id with %s", label(name), toolList)
}

// resolveClaims puts ids for names. A device that does not exist stays, for the gate to refute.
func resolveClaims(house []devices.Status, claims []claim) error {
	if len(claims) > maxClaims {
		return fmt.Errorf("make at most %d claims", maxClaims)
	}
	for i, c := range claims {
		claims[i].Device = plaintext.Shorten(c.Device, maxName)
		if s, err := findDevice(house, c.Device); err == nil {
			claims[i].Device = s.ID
		}
		for name, value := range c.State {
			if c.State[name] = unquoted(value); value.IsZero() {
				delete(c.State, name)
			}
		}
	}
	return nil
}
