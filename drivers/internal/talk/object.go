// Package talk holds what the drivers share: JSON paths, subscriptions, and
// reads from devices whose answers do not name the question.
package talk

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
)

// Object is a JSON object whose keys depend on the device.
type Object map[string]json.RawMessage

// Parse reports whether the payload is a JSON object.
func Parse(payload []byte) (o Object, ok bool) {
	if json.Unmarshal(payload, &o) != nil {
		return nil, false
	}
	return o, o != nil
}

// Field returns the value at a dotted path, such as aenergy.total or relays.0.on, if it is a T.
func Field[T any](o Object, path string) (value T, ok bool) {
	key, rest, nested := strings.Cut(path, ".")
	raw := o[key]
	for nested && len(raw) > 0 {
		key, rest, nested = strings.Cut(rest, ".")
		raw = child(raw, key)
	}
	return value, len(raw) > 0 && string(raw) != "null" && json.Unmarshal(raw, &value) == nil
}

func child(raw json.RawMessage, key string) json.RawMessage {
	if !bytes.HasPrefix(raw, []byte("[")) {
		o, _ := Parse(raw)
		return o[key]
	}
	var list []json.RawMessage
	index, err := strconv.Atoi(key)
	if err != nil || json.Unmarshal(raw, &list) != nil || index < 0 || index >= len(list) {
		return nil
	}
	return list[index]
}

// Number returns the number at a path.
func (o Object) Number(path string) (float64, bool) { return Field[float64](o, path) }

// Between returns the number at a path, if it is within a range.
func (o Object) Between(path string, low, high float64) (float64, bool) {
	n, ok := o.Number(path)
	return n, ok && n >= low && n <= high
}

// Text returns the string at a path, or "".
func (o Object) Text(path string) string {
	text, _ := Field[string](o, path)
	return text
}

// Put sets the value at a dotted path. The value must be one that JSON can hold.
func Put[T any](o Object, path string, value T) {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		o[key], _ = json.Marshal(value)
		return
	}
	inner, ok := Parse(o[key])
	if !ok {
		inner = Object{}
	}
	Put(inner, rest, value)
	o[key] = inner.Bytes()
}

// PutWord sets true, false or a number as such, and any other word as a string.
func (o Object) PutWord(path, word string) {
	if _, err := strconv.ParseFloat(word, 64); (err == nil && json.Valid([]byte(word))) || word == "true" || word == "false" {
		Put(o, path, json.RawMessage(word))
		return
	}
	Put(o, path, word)
}

// Bytes encodes the object, with its keys in order.
func (o Object) Bytes() []byte {
	data, _ := json.Marshal(o) // every value in it is JSON already
	return data
}
