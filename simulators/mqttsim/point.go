package mqttsim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"readback/devices"
)

// Point is one value as the firmware sends and takes it.
type Point struct {
	CommandTopic, StateTopic string
	// Key is its place in a JSON command, and Path in a JSON state.
	Key, Path string
	// Values has the word that it takes for each value, and States the word that it says.
	Values, States map[string]string
	// Range is its numbers for 0 and 100%, and Scale the size of one step of any other number.
	Range []float64
	Scale float64
	// Format is mireds, kelvin, rgb, csv, hex, celsius or fahrenheit.
	Format string
}

func nest(into any, path string, value any) any {
	if path == "" {
		return value
	}
	object, ok := into.(map[string]any)
	if !ok {
		object = map[string]any{}
	}
	key, rest, _ := strings.Cut(path, ".")
	object[key] = nest(object[key], rest, value)
	return object
}

func (p Point) say(name devices.Property, value devices.Value) any {
	if word, ok := p.States[value.String()]; ok {
		return word
	}
	var r, g, b int
	_, _ = fmt.Sscanf(value.String(), "#%02x%02x%02x", &r, &g, &b) // only a colour has this form
	switch {
	case name == devices.Position && p.States["100"] != "":
		return p.States["100"] // partly open is open
	case p.Format == "rgb":
		return map[string]int{"r": r, "g": g, "b": b}
	case p.Format == "csv":
		return fmt.Sprintf("%d,%d,%d", r, g, b)
	case value.Type() != devices.TypeNumber:
		return value.String()
	case p.Format == "fahrenheit":
		return math.Round(10*(32+1.8*value.Number())) / 10 / cmp.Or(p.Scale, 1)
	case p.Format == "mireds":
		return math.Round(1e6 / value.Number())
	case len(p.Range) == 2 && math.Abs(p.Range[1]-p.Range[0]) >= 200:
		return math.Floor(p.Range[0] + (p.Range[1]-p.Range[0])*value.Number()/100) // ESPHome truncates
	case len(p.Range) == 2 && math.Abs(p.Range[1]-p.Range[0]) > 1:
		return math.Round(p.Range[0] + (p.Range[1]-p.Range[0])*value.Number()/100)
	case len(p.Range) == 2:
		return p.Range[0] + (p.Range[1]-p.Range[0])*value.Number()/100
	}
	return value.Number() / cmp.Or(p.Scale, 1)
}

// hear returns the zero Value unless the message sets this point.
func (p Point) hear(spec devices.Spec, topic string, payload []byte) devices.Value {
	var given any = string(payload)
	if topic != p.CommandTopic || ((p.Key != "" || p.Format == "rgb") && json.Unmarshal(payload, &given) != nil) {
		return devices.Value{}
	}
	for _, key := range strings.FieldsFunc(p.Key, func(r rune) bool { return r == '.' }) {
		object, _ := given.(map[string]any)
		if given = object[key]; given == nil {
			return devices.Value{}
		}
	}
	word := fmt.Sprint(given)
	for text, expected := range p.Values {
		if word == expected {
			value := devices.Text(text)
			_ = json.Unmarshal([]byte(text), &value) // anything but a boolean or a number stays text
			return value
		}
	}
	number, err := strconv.ParseFloat(word, 64)
	switch {
	case spec.Name == devices.Color:
		return hearColor(given)
	case len(p.Values) > 0:
	case spec.Type == devices.TypeText:
		return devices.Text(word)
	case err != nil:
	case p.Format == "fahrenheit": // it holds whole degrees
		return devices.Number(math.Round((math.Round(number*cmp.Or(p.Scale, 1))-32)/1.8*100) / 100)
	case p.Format == "mireds":
		return devices.Number(math.Round(1e6 / max(number, 1)))
	case len(p.Range) == 2:
		return devices.Number(math.Abs(math.Round((number - p.Range[0]) * 100 / (p.Range[1] - p.Range[0]))))
	default:
		return devices.Number(number * cmp.Or(p.Scale, 1))
	}
	return devices.Value{}
}

func hearColor(given any) devices.Value {
	word := fmt.Sprint(given)
	if object, ok := given.(map[string]any); ok {
		word = fmt.Sprintf("%v,%v,%v", object["r"], object["g"], object["b"])
	}
	var r, g, b uint8
	if _, err := fmt.Sscanf(word, "%d,%d,%d", &r, &g, &b); err != nil {
		if _, err = fmt.Sscanf(word, "#%02x%02x%02x", &r, &g, &b); err != nil {
			return devices.Value{}
		}
	}
	return devices.Text(fmt.Sprintf("#%02x%02x%02x", r, g, b))
}
