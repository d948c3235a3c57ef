package discover

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/config"
	"readback/internal/config/yamlfile"
	"readback/reconcile"
)

// Result is what a scan has found.
type Result struct {
	Devices []Device  `json:"devices"`
	Skipped []Skipped `json:"skipped"`
}

// Skipped is something that was seen and got no config.
type Skipped struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// Device is a config entry, with remarks for the person.
type Device struct {
	Entry
	// Model says what it is, Note what it lacks, and Decide what the person must settle before relying on the entry.
	Note   string `json:"note,omitempty"`
	Model  string `json:"model,omitempty"`
	Decide string `json:"decide,omitempty"`

	// signs are further texts that may tell what it works, and setting what its own settings suggest.
	signs   []source
	setting *doubt
	// box is the same for the parts of one device, and unnamed is true for a part with only a number.
	box, boxName string
	unnamed      bool
	// reading is what to call a sensor whose class says too little.
	reading string
	// server is that of a Matter device. The entry reads the key of keyName from keyVariable, if that is set.
	server, keyName, keyVariable string

	doubt    *doubt
	unit     reconcile.Unit
	actuator catalog.Actuator
}

// partOf starts an entry for one part of a device. Its address tells the device from others.
func partOf(address, name, model string) Device {
	return Device{
		Entry: Entry{Name: joinNames(name, "")}, Model: model, box: address, boxName: spoken(name),
		signs: []source{{"its device's name", name}, {"its topic", address}},
	}
}

// withSign returns the device with one more text about it.
func (d Device) withSign(label, text string) Device {
	d.signs = append(slices.Clip(d.signs), source{label, text})
	return d
}

// Entry is a device as the config has it.
type Entry struct {
	ID         string             `json:"id"`
	Name       string             `json:"name"`
	Kind       devices.Kind       `json:"kind"`
	Class      string             `json:"class,omitempty"`
	Unit       string             `json:"unit,omitempty"`
	Area       string             `json:"area,omitempty"`
	Floor      string             `json:"floor,omitempty"`
	Risk       devices.Risk       `json:"risk,omitempty"`
	Essential  bool               `json:"essential,omitempty"`
	Undecided  bool               `json:"undecided,omitempty"`
	Properties []devices.Property `json:"properties,omitempty"`
	Step       float64            `json:"step,omitempty"`
	Driver     json.RawMessage    `json:"driver"`
	Safety     *Safety            `json:"safety,omitempty"`
}

// Safety is the one limit that a valve must state.
type Safety struct {
	MaxOn string `json:"max_on"`
}

// decode returns what fits of a JSON payload. Devices put all sorts of types where none is expected.
func decode[T any](payload []byte) (value T) {
	_ = json.Unmarshal(payload, &value)
	return value
}

// section is a driver's config with its type.
func section[T any](driverType string, cfg T) json.RawMessage {
	data, _ := json.Marshal(cfg) // a config holds only what JSON can
	return fmt.Appendf(nil, `{"type":%q,%s`, driverType, data[1:])
}

// finish names each device, marks those in doubt, and keeps what the config's own check accepts.
func (s *scan) finish(known []reconcile.Unit) Result {
	var valid []Device
	for _, d := range s.found {
		d.tidy()
		u, err := d.check()
		if err != nil {
			s.skip(d.Name, err.Error())
			continue
		}
		d.unit, d.actuator = u, catalog.ActuatorOf(u.Device, u.Wiring)
		valid = append(valid, d)
	}
	shareDoubts(valid)
	taken, result := newRegister(known), Result{Devices: []Device{}}
	for _, d := range valid {
		if why := taken.conflict(d); why != "" {
			s.skip(d.Name, why)
			continue
		}
		d.markDoubt(d.unit.Device.Traits.OneWay)
		taken.enter(&d)
		if d.keyVariable != "" {
			d.Driver = bytes.Replace(d.Driver, []byte(d.keyName), []byte("${"+d.keyVariable+"}"), 1)
		}
		result.Devices = append(result.Devices, d)
	}
	slices.SortStableFunc(result.Devices, func(a, b Device) int { return cmp.Compare(a.Area, b.Area) })
	result.Skipped = append([]Skipped{}, s.skipped...)
	return result
}

func (d *Device) tidy() {
	d.Name, d.Model = capitalized(plain(d.Name)), strings.TrimSuffix(plain(d.Model), ":")
	d.Class, d.Unit, d.ID = plain(d.Class), plain(d.Unit), freeID(*d, nil)
	d.Area, d.Floor = cmp.Or(capitalized(plain(spoken(d.Area))), roomIn(d.Name), roomIn(d.boxName)), capitalized(plain(spoken(d.Floor)))
	d.weigh()
}

func (d Device) check() (reconcile.Unit, error) {
	if bytes.Contains(d.Driver, []byte("${")) {
		return reconcile.Unit{}, errors.New("a topic or a payload of it would be read as an environment variable")
	}
	// Without a path the config has no routines beside it, which would name devices that this one lacks.
	cfg, err := config.Parse("", fmt.Appendf(nil, "matter: {url: %q}\ndevices:\n%s", d.server, d.yaml()), config.Options{Simulated: true})
	var problems yamlfile.Problems
	if errors.As(err, &problems) {
		return reconcile.Unit{}, errors.New(problems[0].Message)
	} else if err != nil {
		return reconcile.Unit{}, err
	}
	return cfg.House.Units[0], nil
}

func lightProperties(dims, white, color bool) []devices.Property {
	list := []devices.Property{devices.On}
	for i, has := range []bool{dims, white, color} {
		if has {
			list = append(list, []devices.Property{devices.Brightness, devices.ColorTemp, devices.Color}[i])
		}
	}
	return list
}

// kelvinRange is nil for a range that no lamp has.
func kelvinRange(fewestMireds, mostMireds float64) []float64 {
	if fewestMireds < 50 || mostMireds <= fewestMireds || mostMireds > 1000 {
		return nil
	}
	return []float64{math.Floor(1e6 / mostMireds), math.Ceil(1e6 / fewestMireds)}
}
