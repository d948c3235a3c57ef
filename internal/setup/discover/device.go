package discover

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"readback/devices"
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
	// topics are where its native driver hears it, so that it is not imported a second time.
	topics []string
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
	Properties []devices.Property `json:"properties,omitempty"`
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

const maxText = 160

// plain makes a device's text fit for one line of config, where ${...} would read the environment.
func plain(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) }), " ")
	text = strings.ReplaceAll(text, "${", "$ {")
	return strings.ToValidUTF8(text[:min(len(text), maxText)], "")
}

// finish names each device, marks the risky ones, and keeps those that the config's own check accepts.
func (s *scan) finish(known []reconcile.Unit) Result {
	ids, wirings := map[string]bool{}, map[string]string{}
	for _, u := range known {
		ids[u.Device.ID], wirings[identity(u)] = true, u.Device.ID
	}
	result := Result{Devices: []Device{}}
	for _, d := range s.found {
		d.Name, d.Model, d.Class, d.Unit = plain(d.Name), strings.TrimSuffix(plain(d.Model), ":"), plain(d.Class), plain(d.Unit)
		d.Area, d.Floor, d.ID = cmp.Or(plain(d.Area), roomIn(d.Name)), plain(d.Floor), freeID(d, ids)
		d.markRisk()
		u, err := d.check()
		switch {
		case err != nil:
			s.skip(d.Name, err.Error())
		case wirings[identity(u)] != "":
			s.skip(d.Name, "it is already there, as "+wirings[identity(u)])
		default:
			ids[d.ID], wirings[identity(u)] = true, d.ID
			result.Devices = append(result.Devices, d)
		}
	}
	slices.SortStableFunc(result.Devices, func(a, b Device) int { return cmp.Compare(a.Area, b.Area) })
	result.Skipped = append([]Skipped{}, s.skipped...)
	return result
}

// identity is the same for one relay, whichever kind the person has made of it.
func identity(u reconcile.Unit) string {
	if u.Device.Kind == devices.Sensor {
		return u.Wiring + " " + u.Device.Class
	}
	return u.Wiring + " " + fmt.Sprint(u.Device.Kind == devices.Cover)
}

func (d Device) check() (reconcile.Unit, error) {
	if bytes.Contains(d.Driver, []byte("${")) {
		return reconcile.Unit{}, errors.New("a topic or a payload of it would be read as an environment variable")
	}
	cfg, err := config.Parse("gateway.yaml", []byte("devices:\n"+d.yaml()), config.Options{Simulated: true})
	var problems yamlfile.Problems
	if errors.As(err, &problems) {
		return reconcile.Unit{}, errors.New(problems[0].Message)
	} else if err != nil {
		return reconcile.Unit{}, err
	}
	return cfg.House.Units[0], nil
}

func freeID(d Device, taken map[string]bool) string {
	letters := strings.Map(func(r rune) rune {
		switch {
		case r >= 'a' && r <= 'z' || r >= '0' && r <= '9':
			return r
		case unicode.Is(unicode.Mn, r):
			return -1
		}
		return ' '
	}, norm.NFD.String(strings.ReplaceAll(strings.ToLower(d.Name), "ß", "ss")))
	base := strings.Join(strings.Fields(letters), "_")
	if len(base) < 3 { // the name is in another script
		base = string(d.Kind) + "_" + base
	}
	base = strings.TrimRight(base[:min(len(base), 56)], "_")
	id := base
	for n := 2; taken[id]; n++ {
		id = fmt.Sprint(base, "_", n)
	}
	return id
}

// roomIn spots a common room in a name.
func roomIn(name string) string {
	spaced := " " + strings.ToLower(strings.NewReplacer("_", " ", "-", " ").Replace(name)) + " "
	const rooms = "Living room,Dining room,Guest room,Kitchen,Bedroom,Bathroom,Office,Hallway,Hall,Garage,Garden,Porch,Cellar,Basement,Attic," +
		"Laundry,Balcony,Terrace,Wohnzimmer,Schlafzimmer,Küche,Bad,Büro,Flur,Keller,Garten,客厅,卧室,厨房,书房,阳台,卫生间"
	for room := range strings.SplitSeq(rooms, ",") {
		isWord := strings.Contains(spaced, " "+strings.ToLower(room)+" ")
		if isWord || (unicode.Is(unicode.Han, []rune(room)[0]) && strings.Contains(name, room)) {
			return room
		}
	}
	return ""
}

// Words in a name or a model that hint at something which a wrong command could flood or hurt.
const (
	waterWords = `pump|valve|ventil(\b|e\b)|irrigat|sprinkl|water|wasser|wässer|\bdrip|\bhose|\bpool|\bpond|\bsump|\bwell\b|\bzone\b|lawn|garden|garten|motor|feeder|泵|阀|浇`
	lampWords  = `light|lamp|licht|灯`
	doorWords  = `garage|\bgate|\bdoor|\btor\b|门`
)

func mentions(words, text string) bool {
	found, _ := regexp.MatchString("(?i)"+words, strings.ReplaceAll(text, "_", " ")) // the words compile
	return found
}

// markRisk never guesses a time limit: the gateway would shut a main valve or a sump pump that it found on.
func (d *Device) markRisk() {
	const choices = "preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open"
	isRelay := (d.Kind == devices.Switch || (d.Kind == devices.Light && len(d.Properties) <= 1)) && !mentions(lampWords, d.Name)
	described := d.Name + " " + d.Model
	switch {
	case d.Kind == devices.Valve:
		d.Safety = &Safety{MaxOn: "none"}
		d.Decide = "this is a valve, and has no time limit yet. Replace kind and safety with " + choices + "."
	case isRelay && mentions(waterWords, described):
		d.Risk = devices.Irreversible
		d.Decide = "this may be a pump or a valve. If so, replace kind and risk with " + choices + ". If it is harmless, remove risk."
	case isRelay && mentions(doorWords, described):
		d.Risk = devices.Irreversible
		d.Decide = "this may work a door. If so, use preset: garage_door with a pulse and an end switch. If it is harmless, remove risk."
	case d.Kind == devices.Cover && !(devices.Device{Kind: d.Kind, Class: d.Class}).IsDoor() && mentions(doorWords, described):
		d.Class = "door"
		d.Decide = "this may be a door or a gate, which only a person may close. If it is a blind, remove class."
	}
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
