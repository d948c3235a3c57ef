package mqtt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"readback/devices"
	"readback/drivers/internal/talk"
)

// parseValue returns the zero Value for a text that is not of the type.
func parseValue(typ devices.Type, text string) devices.Value {
	n, err := strconv.ParseFloat(text, 64)
	switch {
	case typ == devices.TypeText:
		return devices.Text(text)
	case typ == devices.TypeBool && (text == "true" || text == "false"):
		return devices.Bool(text == "true")
	case typ == devices.TypeNumber && err == nil && math.Abs(n) < 1e15:
		return devices.Number(n)
	}
	return devices.Value{}
}

// word returns the part of a payload that holds the value: a string without its quotes, or other JSON as it is.
func (m Mapping) word(payload []byte) (word string, present bool) {
	if m.Path == "" {
		return strings.TrimSpace(string(payload)), true
	}
	fields, _ := talk.Parse(payload)
	if text, ok := talk.Field[string](fields, m.Path); ok {
		return text, true
	}
	raw, ok := talk.Field[json.RawMessage](fields, m.Path)
	return string(raw), ok
}

// decode returns the zero Value for a word that is no value of the property.
func (m Mapping) decode(spec devices.Spec, word string) devices.Value {
	for text, state := range m.States {
		if strings.EqualFold(word, state) {
			return parseValue(spec.Type, text)
		}
	}
	if spec.Name == devices.On || spec.Name == devices.Open {
		if running := m.decodeLevel(word); !running.IsZero() {
			return running
		}
	}
	value := parseValue(spec.Type, word)
	switch n := value.Number(); {
	case spec.Name == devices.Color:
		return m.decodeColor(word)
	case value.Type() == devices.TypeBool && m.Path != "" && m.States["true"] == "ON":
		return value // JSON's own true and false need no table
	case value.Type() == devices.TypeBool || value.IsZero():
		return devices.Value{}
	case spec.Name == devices.HVACMode:
		value = devices.Text(strings.ToLower(word))
	case value.Type() == devices.TypeText:
	case spec.Name == devices.Target || spec.Name == devices.Temperature:
		return m.decodeDegrees(n) // a hand may set what the gateway would not
	case spec.Name == devices.ColorTemp:
		if n < 1 {
			return devices.Value{}
		} else if m.Format == "mireds" {
			n = math.Round(1e6 / n)
		}
		return devices.Number(n)
	case len(m.Range) == 2:
		percent := (n - m.Range[0]) / (m.Range[1] - m.Range[0]) * 100
		if percent > 0 && percent < 1 {
			percent = 1 // nearly shut is not shut
		}
		value = devices.Number(float64(int64(math.Round(max(min(percent, 101), -1)))))
	default:
		value = devices.Number(n * cmp.Or(m.Scale, 1))
	}
	if _, err := spec.Check(value); err != nil {
		return devices.Value{}
	}
	return value
}

// ends returns the numbers that report on and off, if both are numbers.
func (m Mapping) ends() (on, off float64, numeric bool) {
	on, errOn := strconv.ParseFloat(m.States["true"], 64)
	off, errOff := strconv.ParseFloat(m.States["false"], 64)
	return on, off, errOn == nil && errOff == nil
}

// decodeLevel is for a switch that is one end of a scale. Anywhere else on that scale, the device runs.
func (m Mapping) decodeLevel(word string) devices.Value {
	on, off, numeric := m.ends()
	n, err := strconv.ParseFloat(word, 64)
	switch {
	case !numeric:
	case strings.EqualFold(word, "open"), strings.EqualFold(word, "closed"):
		return devices.Bool(strings.EqualFold(word, "open"))
	case err == nil && n >= min(on, off) && n <= max(on, off):
		return devices.Bool(n != off)
	}
	return devices.Value{}
}

// step is the percent between two of the device's own levels, or 0 if it has a hundred or more, or fractions.
func (m Mapping) step() float64 {
	if len(m.Range) != 2 {
		return 0
	}
	if span := math.Abs(m.Range[1] - m.Range[0]); span > 1 && span < 100 {
		return 100 / span
	}
	return 0
}

func (m Mapping) decodeColor(word string) devices.Value {
	var rgb devices.RGB
	ok := true
	switch m.Format {
	case "hex":
		rgb, ok = devices.ParseColor("#" + strings.TrimPrefix(word, "#"))
	case "csv":
		_, err := fmt.Sscanf(word, "%d,%d,%d", &rgb[0], &rgb[1], &rgb[2])
		ok = err == nil
	default:
		fields, _ := talk.Parse([]byte(word))
		for i, key := range []string{"r", "g", "b"} {
			channel, told := fields.Between(key, 0, 255)
			rgb[i], ok = uint8(max(min(channel, 255), 0)), ok && told
		}
	}
	if !ok {
		return devices.Value{}
	}
	return devices.Text(rgb.String())
}

// encode returns the word to send for a value.
func (m Mapping) encode(spec devices.Spec, value devices.Value) (string, error) {
	if word, ok := m.Values[value.String()]; ok {
		return word, nil
	}
	n := value.Number()
	switch {
	case len(m.Values) > 0:
		return "", fmt.Errorf("%w: the config has no word for %s=%s", devices.ErrNotSent, spec.Name, value)
	case spec.Name == devices.Color:
		rgb, _ := devices.ParseColor(value.String())
		return m.encodeColor(rgb), nil
	case value.Type() != devices.TypeNumber:
		return value.String(), nil
	case spec.Name == devices.Target:
		return m.encodeTarget(n), nil
	case m.Format == "mireds":
		n = 1e6 / n
	case len(m.Range) == 2:
		if spec.Step > 0 {
			n = spec.Steps(n) * spec.Step
		}
		n = m.Range[0] + n/100*(m.Range[1]-m.Range[0])
		if math.Abs(m.Range[1]-m.Range[0]) <= 1 {
			return strconv.FormatFloat(n, 'f', 2, 64), nil
		}
	default:
		n /= cmp.Or(m.Scale, 1)
	}
	return strconv.FormatInt(int64(math.Round(n)), 10), nil
}

func (m Mapping) encodeColor(rgb devices.RGB) string {
	switch m.Format {
	case "hex":
		return rgb.String()
	case "csv":
		return fmt.Sprintf("%d,%d,%d", rgb[0], rgb[1], rgb[2])
	}
	return fmt.Sprintf(`{"r":%d,"g":%d,"b":%d}`, rgb[0], rgb[1], rgb[2])
}

// isMoving knows the words with which covers, valves and locks say that they are on their way.
func isMoving(word string) bool {
	switch strings.ToLower(word) {
	case "opening", "closing", "locking", "unlocking":
		return true
	}
	return false
}
