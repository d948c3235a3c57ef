// Package strictjson decodes requests. A misspelt "for" must be an error, not a valve that stays open longer.
package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"

	"readback/devices"
)

// Decode reads one JSON object with no unknown field. Its error wraps devices.ErrInvalid.
func Decode[T any](data []byte) (value T, err error) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if !bytes.HasPrefix(data, []byte("{")) {
		return value, devices.Errorf(devices.ErrInvalid, "the body must be a JSON object")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&value)
	var mismatch *json.UnmarshalTypeError
	switch {
	case errors.As(err, &mismatch):
		field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
		return value, devices.Errorf(devices.ErrInvalid, "%s must be %s, not %.40s", field, expected(mismatch.Type), mismatch.Value)
	case err != nil:
		return value, devices.Errorf(devices.ErrInvalid, "the body is not valid: %.200s", strings.TrimPrefix(err.Error(), "json: "))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return value, devices.Errorf(devices.ErrInvalid, "the body goes on after its JSON object")
	}
	return value, nil
}

func expected(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[devices.Duration]():
		return `a duration in quotes, like "10m"`
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Map || kind == reflect.Struct:
		return "an object"
	case kind == reflect.Float64:
		return "a number"
	}
	return "a whole number"
}
