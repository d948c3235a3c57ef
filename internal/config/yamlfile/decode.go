package yamlfile

import (
	"cmp"
	"encoding"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"

	"readback/devices"
)

// maxDepth ends a file whose aliases nest without end.
const maxDepth = 64

// maxVisits ends a file whose aliases multiply. Presets and honest aliases stay far below it.
func (f *File) maxVisits() int { return min(10_000+8*f.size, 2_000_000) }

// Decode fills the value that into points to, and notes each mistake. A *yaml.Node field keeps
// its node for later. A single value stands for a list of one. Keys, and the values of named
// string types such as devices.Kind, are read in any letter case. Keys that begin with "x-" are skipped.
func Decode[T any](f *File, node *yaml.Node, into T) {
	f.decode(node, reflect.ValueOf(into).Elem(), "", 0)
}

func (f *File) decode(node *yaml.Node, v reflect.Value, name string, depth int) {
	if f.visits++; f.visits > f.maxVisits() || depth > maxDepth {
		if f.visits <= f.maxVisits()+1 {
			f.Errorf(node, "the file nests or repeats too much")
			f.visits = f.maxVisits() + 1
		}
		return
	}
	if node = resolve(node); isNull(node) {
		return
	}
	if v.Type() == reflect.TypeFor[*yaml.Node]() {
		v.Set(reflect.ValueOf(node))
		return
	}
	_, isText := v.Addr().Interface().(encoding.TextUnmarshaler)
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.decode(node, v.Elem(), name, depth+1)
	case isText || v.Type() == reflect.TypeFor[devices.Value]():
		f.scalar(node, v, name)
	case kind == reflect.Struct || kind == reflect.Map:
		f.mapping(node, v, name, depth)
	case kind == reflect.Slice || kind == reflect.Array:
		f.list(node, v, name, depth)
	default:
		f.scalar(node, v, name)
	}
}

func (f *File) list(node *yaml.Node, v reflect.Value, name string, depth int) {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	} else if len(items) != v.Len() {
		f.Errorf(node, "%s needs a list of %d values, like [1, 2]", name, v.Len())
		return
	}
	for i, item := range items {
		if isNull(resolve(item)) {
			f.Errorf(item, "%s has an empty entry; fill it in or remove it", name)
		}
		f.decode(item, v.Index(i), name, depth+1)
	}
}

func (f *File) mapping(node *yaml.Node, v reflect.Value, name string, depth int) {
	if node.Kind != yaml.MappingNode {
		hint := ""
		if strings.ContainsAny(node.Value, ":：") {
			hint = "; " + colonHint
		}
		f.Errorf(node, "%s needs keys with values, like {key: value}%s", strings.TrimPrefix(name+" entry", " "), hint)
		return
	}
	seen := map[string]int{}
	for _, p := range pairs(node, 0) {
		key := normal(p.key.Value)
		if v.Kind() == reflect.Map && v.Type().Key() == reflect.TypeFor[string]() {
			key = p.key.Value
		}
		if line, twice := seen[key]; twice {
			f.Errorf(p.key, "%s is given twice, first on line %d; remove one", key, line)
			continue
		}
		seen[key] = p.key.Line
		if v.Kind() == reflect.Map {
			if v.IsNil() {
				v.Set(reflect.MakeMap(v.Type()))
			}
			element := reflect.New(v.Type().Elem()).Elem()
			f.decode(p.value, element, key, depth+1)
			v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), element)
		} else if index, known := fieldsOf(v.Type())[key]; known {
			f.decode(p.value, v.FieldByIndex(index), key, depth+1)
		} else if !strings.HasPrefix(key, "x_") && key != "$schema" {
			f.Errorf(p.key, "unknown key %.40q; %s", p.key.Value, keyHint(p.key.Value, v.Type()))
		}
	}
}

const colonHint = "write a plain colon and a space between a key and its value"

func keyHint(key string, t reflect.Type) string {
	if strings.ContainsAny(key, ":：") {
		return colonHint
	}
	fields := fieldsOf(t)
	names := slices.Sorted(maps.Keys(fields))
	// A line that is indented too little leaves its section.
	sections := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		section := t.FieldByIndex(fields[name]).Type
		if section.Kind() == reflect.Pointer {
			section = section.Elem()
		}
		return section.Kind() != reflect.Struct || fieldsOf(section)[normal(key)] == nil
	})
	if len(sections) > 0 {
		return "it goes under " + strings.Join(sections, " or ")
	}
	return Suggest(key, names)
}

var fieldCache sync.Map

func fieldsOf(t reflect.Type) map[string][]int {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string][]int)
	}
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = field.Index
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

var variable = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)

// text returns a scalar with its variables filled in. They are filled in after
// parsing, so that a value can never add structure.
func (f *File) text(node *yaml.Node) (text string, ok bool) {
	ok = true
	if f.Env == nil || !strings.Contains(node.Value, "${") {
		return node.Value, ok
	}
	return variable.ReplaceAllStringFunc(node.Value, func(match string) string {
		name := match[2 : len(match)-1]
		value, set := f.Env(name)
		if !set {
			f.Errorf(node, "the environment variable %s is not set; set it, or put it into the file env beside the config", name)
			ok = false
		}
		return value
	}), ok
}

func (f *File) scalar(node *yaml.Node, v reflect.Value, name string) {
	if node.Kind != yaml.ScalarNode {
		f.Errorf(node, "%s needs a single value; if it is one, put it in quotes", name)
		return
	}
	text, ok := f.text(node)
	if !ok || (text == "" && node.Value != "") {
		return
	}
	trimmed := strings.TrimSpace(text)
	if len(trimmed) > 2 && strings.ContainsAny(string([]rune(trimmed)[0]), "“„‘«") && node.Style == 0 {
		f.Errorf(node, `%s is in curly quotes; use straight ones: "`, cmp.Or(name, trimmed))
		return
	}
	if target, isText := v.Addr().Interface().(encoding.TextUnmarshaler); isText {
		if err := target.UnmarshalText([]byte(trimmed)); err != nil {
			f.Errorf(node, "%s: %v", name, err)
		}
		return
	}
	value := ParseValue(trimmed)
	switch {
	case v.Type() == reflect.TypeFor[devices.Value]():
		v.Set(reflect.ValueOf(value))
	case v.Type() == reflect.TypeFor[string]():
		v.SetString(text)
	case v.Kind() == reflect.String:
		v.SetString(normal(text))
	case v.Kind() == reflect.Bool && value.Type() == devices.TypeBool:
		v.SetBool(value.Bool())
	case v.Kind() == reflect.Bool:
		f.Errorf(node, "%s must be true or false, not %.40q", name, node.Value)
	case value.Type() != devices.TypeNumber:
		f.Errorf(node, "%s must be a number, with a point for decimals, not %.40q", name, node.Value)
	case v.CanFloat():
		v.SetFloat(value.Number())
	case v.CanInt() && value.Number() == math.Trunc(value.Number()) && math.Abs(value.Number()) < math.MaxInt32:
		v.SetInt(int64(value.Number()))
	default:
		f.Errorf(node, "%s must be a whole number, not %.40q", name, node.Value)
	}
}

// ParseValue reads a property's value as people type it: ON, yes, 40, 40% or a word.
func ParseValue(text string) devices.Value {
	switch strings.ToLower(text) {
	case "true", "on", "yes":
		return devices.Bool(true)
	case "false", "off", "no":
		return devices.Bool(false)
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
	if err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
		return devices.Number(n)
	}
	return devices.Text(strings.ToLower(text))
}

// Clean gives a name one form, however it was typed or saved.
func Clean(name string) string { return norm.NFC.String(strings.Join(strings.Fields(name), " ")) }
