package routine

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/internal/config/yamlfile"
)

const (
	maxParams  = 16
	maxChoices = 32
	// maxNodes ends a file whose aliases multiply.
	maxNodes = 5000
)

// ParamType is the type of a parameter.
type ParamType string

// The types of parameter.
const (
	Number   ParamType = "number"
	Duration ParamType = "duration"
	Boolean  ParamType = "boolean"
	Choice   ParamType = "choice"
)

// Param is a value that whoever runs a routine may choose. A step uses it as $name.
type Param struct {
	Type        ParamType     `json:"type"`
	Description string        `json:"description,omitempty"`
	Default     devices.Value `json:"default"`
	Min         devices.Value `json:"min,omitzero"`
	Max         devices.Value `json:"max,omitzero"`
	Choices     []string      `json:"choices,omitempty"`
}

// String reads like "duration from 1m to 15m, default 10m".
func (p Param) String() string {
	text := string(p.Type)
	if p.Type == Choice {
		text = strings.Join(p.Choices, " or ")
	}
	if !p.Min.IsZero() {
		text += " from " + p.Min.String()
	}
	if !p.Max.IsZero() {
		text += " up to " + p.Max.String()
	}
	return text + ", default " + p.Default.String()
}

// size is a value as a number to compare, and false if it is not of the parameter's type.
func (p Param) size(v devices.Value) (float64, bool) {
	switch p.Type {
	case Number:
		return v.Number(), v.Type() == devices.TypeNumber && !math.IsNaN(v.Number()) && !math.IsInf(v.Number(), 0)
	case Duration:
		d, err := devices.ParseDuration(v.String())
		return d.Seconds(), err == nil && d > 0
	case Boolean:
		return 0, v.Type() == devices.TypeBool
	}
	return 0, slices.ContainsFunc(p.Choices, func(choice string) bool {
		return strings.EqualFold(choice, v.String()) || yamlfile.ParseValue(choice) == v
	})
}

func (p Param) accepts(v devices.Value) bool {
	n, ok := p.size(v)
	least, _ := p.size(p.Min)
	most, _ := p.size(p.Max)
	return ok && (p.Min.IsZero() || n >= least) && (p.Max.IsZero() || n <= most)
}

func (p Param) extremes() []devices.Value {
	values := []devices.Value{p.Min, p.Max}
	if p.Type == Boolean {
		values = append(values, devices.Bool(!p.Default.Bool()))
	}
	for _, choice := range p.Choices {
		values = append(values, yamlfile.ParseValue(choice))
	}
	return slices.DeleteFunc(values, devices.Value.IsZero)
}

func (p Param) check() error {
	bounds := slices.DeleteFunc([]devices.Value{p.Min, p.Max}, devices.Value.IsZero)
	switch types := []ParamType{Number, Duration, Boolean, Choice}; {
	case !slices.Contains(types, p.Type):
		return fmt.Errorf("unknown type %.40q; %s", p.Type, yamlfile.Suggest(string(p.Type), types))
	case (p.Type == Choice) != (len(p.Choices) > 0) || len(p.Choices) > maxChoices:
		return fmt.Errorf("the type choice needs 1 to %d choices, and no other type takes them", maxChoices)
	case len(bounds) > 0 && (p.Type == Boolean || p.Type == Choice):
		return errors.New("min and max go only with a number or a duration")
	case p.Default.IsZero():
		return errors.New("it needs a default, which triggers and sentences use")
	case slices.ContainsFunc(append(bounds, p.Default), func(v devices.Value) bool { return !p.accepts(v) }):
		return fmt.Errorf("min, default and max must be of the type and in that order: %s", p)
	}
	return nil
}

func (r *Routine) checkParams(f *yamlfile.File) bool {
	before := f.Count()
	if len(r.Params) > maxParams {
		f.Errorf(yamlfile.At(r.node, "params"), "a routine can have at most %d parameters", maxParams)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Params)) {
		at := yamlfile.At(r.node, "params", name)
		if !idForm.MatchString(name) {
			f.Errorf(at, "the parameter %.70q needs a name of a-z, 0-9 and _", name)
		} else if err := r.Params[name].check(); err != nil {
			f.Errorf(at, "the parameter %s: %v", name, err)
		}
	}
	return f.Count() == before
}

// arguments checks the given values and adds the defaults.
func (r *Routine) arguments(given map[string]devices.Value) (map[string]devices.Value, error) {
	args := map[string]devices.Value{}
	for name, p := range r.Params {
		args[name] = p.Default
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		p, known := r.Params[name]
		if !known {
			return nil, fmt.Errorf("there is no parameter %.40q; %s", name, yamlfile.Suggest(name, slices.Sorted(maps.Keys(r.Params))))
		}
		if !p.accepts(given[name]) {
			return nil, fmt.Errorf("%s cannot be %.40q; it takes: %s", name, given[name], p)
		}
		if args[name] = given[name]; p.Type == Choice {
			args[name] = yamlfile.ParseValue(given[name].String())
		}
	}
	return args, nil
}

var reference = regexp.MustCompile(`^\$\{?(\w+)\}?$`)

// substitute returns a copy in which each $name is its value. Only a whole scalar is
// replaced, and only by a scalar, so that a value can never add structure.
func substitute(f *yamlfile.File, node *yaml.Node, args map[string]devices.Value) *yaml.Node {
	if node == nil {
		return nil
	}
	clone := *node
	if found := reference.FindStringSubmatch(node.Value); found != nil {
		value, known := args[found[1]]
		if !known {
			f.Errorf(node, "there is no parameter %.40q; declare it under params", found[1])
		}
		clone.Value = value.String()
	}
	clone.Content = slices.Clone(node.Content)
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			clone.Content[i] = substitute(f, child, args)
		}
	}
	return &clone
}

// flatten returns a copy without aliases, or nil if that would be too large.
func flatten(f *yamlfile.File, root *yaml.Node) *yaml.Node {
	count := 0
	var flat func(*yaml.Node) *yaml.Node
	flat = func(node *yaml.Node) *yaml.Node {
		if node.Kind == yaml.AliasNode {
			node = node.Alias
		}
		clone := *node
		clone.Anchor, clone.Content = "", nil
		for _, child := range node.Content {
			if count++; count <= maxNodes {
				clone.Content = append(clone.Content, flat(child))
			}
		}
		return &clone
	}
	if node := flat(root); count <= maxNodes {
		return node
	}
	f.Errorf(root, "this nests or repeats too much; split it")
	return nil
}

// source writes what stands inside the config as a file of its own would have it.
func source(node *yaml.Node) string {
	data, _ := yaml.Marshal(node) // what was parsed can be written
	return string(data)
}
