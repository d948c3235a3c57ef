package devices

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Type is the type of a property's value.
type Type string

// The types a property can have.
const (
	TypeBool   Type = "boolean"
	TypeNumber Type = "number"
	TypeText   Type = "string"
)

// Value is a boolean, a number or a text. Values can be compared with ==.
// The zero Value stands for "no value".
type Value struct {
	typ    Type
	number float64
	text   string
}

// Bool makes a boolean value.
func Bool(b bool) Value {
	if b {
		return Value{typ: TypeBool, number: 1}
	}
	return Value{typ: TypeBool}
}

// Number makes a numeric value.
func Number(n float64) Value { return Value{typ: TypeNumber, number: n} }

// Text makes a text value.
func Text(s string) Value { return Value{typ: TypeText, text: s} }

// Type is empty for the zero Value.
func (v Value) Type() Type { return v.typ }

// IsZero reports whether v holds no value.
func (v Value) IsZero() bool { return v.typ == "" }

// Bool reports whether v is the boolean true.
func (v Value) Bool() bool { return v.typ == TypeBool && v.number == 1 }

// Number returns the number, or 1 and 0 for true and false.
func (v Value) Number() float64 { return v.number }

func (v Value) String() string {
	switch v.typ {
	case TypeBool:
		return strconv.FormatBool(v.Bool())
	case TypeNumber:
		return strconv.FormatFloat(v.number, 'f', -1, 64)
	case TypeText:
		return v.text
	}
	return "null"
}

// MarshalJSON writes the bare boolean, number or string.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.typ == TypeText {
		return json.Marshal(v.text)
	}
	return []byte(v.String()), nil
}

// UnmarshalJSON reads a bare boolean, number, string or null.
func (v *Value) UnmarshalJSON(data []byte) error {
	switch text := string(data); {
	case text == "null":
		*v = Value{}
	case text == "true" || text == "false":
		*v = Bool(text == "true")
	case strings.HasPrefix(text, `"`):
		*v = Text("")
		return json.Unmarshal(data, &v.text)
	default:
		n, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return fmt.Errorf("%.40s is not a boolean, a number or a string", text)
		}
		*v = Number(n)
	}
	return nil
}

// State holds values by property.
type State map[Property]Value

// Properties lists the state's properties in a fixed order.
func (s State) Properties() []Property { return slices.Sorted(maps.Keys(s)) }

// With returns a copy of s with other's values laid over it.
func (s State) With(other State) State {
	merged := make(State, len(s)+len(other))
	maps.Copy(merged, s)
	maps.Copy(merged, other)
	return merged
}

// String reads like "brightness=40 on=true".
func (s State) String() string {
	parts := make([]string, 0, len(s))
	for _, p := range s.Properties() {
		parts = append(parts, string(p)+"="+s[p].String())
	}
	return strings.Join(parts, " ")
}
