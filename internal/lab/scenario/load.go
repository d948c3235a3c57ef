package scenario

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"readback/internal/config"
	"readback/internal/config/yamlfile"
)

// Load reads a scenario and its config. A configPath replaces the config that the file names.
// Mistakes come back as yamlfile.Problems.
func Load(path, configPath string) (*Scenario, error) {
	data, err := yamlfile.ReadAll(path)
	if err != nil {
		return nil, yamlfile.Problems{{File: path, Message: strings.TrimPrefix(err.Error(), "open "+path+": ")}}
	}
	return Parse(path, data, configPath)
}

// Parse is Load for a file's contents.
func Parse(path string, data []byte, configPath string) (*Scenario, error) {
	file, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	s := &Scenario{File: path}
	yamlfile.Decode(file, file.Root, s)
	s.Name = cmp.Or(yamlfile.Clean(s.Name), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	if len(s.Steps) == 0 {
		file.Errorf(file.Root, "a scenario needs steps")
	}
	if s.Config == nil && configPath == "" {
		file.Errorf(file.Root, "a scenario needs a config: a path, the config itself, or --config")
	}
	if err := file.Err(); err != nil {
		return nil, err
	}
	if s.House, err = s.loadConfig(configPath); err != nil {
		if problems := (yamlfile.Problems{}); errors.As(err, &problems) {
			return nil, err
		}
		file.Errorf(s.Config, "config: %v", err)
		return nil, file.Err()
	}
	s.check(file)
	return s, file.Err()
}

func (s *Scenario) loadConfig(path string) (*config.Config, error) {
	simulated := config.Options{Simulated: true}
	switch {
	case path != "":
		return config.Load(path, simulated)
	case s.Config.Kind == yaml.ScalarNode && filepath.IsAbs(s.Config.Value):
		return config.Load(s.Config.Value, simulated)
	case s.Config.Kind == yaml.ScalarNode:
		return config.Load(filepath.Join(filepath.Dir(s.File), s.Config.Value), simulated)
	}
	data, err := yaml.Marshal(s.Config)
	if err != nil {
		return nil, err
	}
	cfg, err := config.Parse(s.File, data, simulated)
	var problems yamlfile.Problems
	var alone yaml.Node
	if errors.As(err, &problems) && yaml.Unmarshal(data, &alone) == nil {
		lines := map[int]int{}
		matchLines(alone.Content[0], s.Config, lines)
		for i := range problems {
			problems[i].Line = cmp.Or(lines[problems[i].Line], s.Config.Line)
		}
	}
	return cfg, err
}

// matchLines maps the lines of an inline config, written out alone, back to those of its scenario.
func matchLines(alone, inline *yaml.Node, lines map[int]int) {
	lines[alone.Line] = cmp.Or(lines[alone.Line], inline.Line)
	for i := range min(len(alone.Content), len(inline.Content)) {
		matchLines(alone.Content[i], inline.Content[i], lines)
	}
}

// check finds every mistake that can be found without running.
func (s *Scenario) check(file *yamlfile.File) {
	h := newNames(s.House)
	if _, err := s.startTime(); err != nil {
		file.Errorf(yamlfile.At(file.Root, "start"), "%v", err)
	}
	for id, state := range s.Initial {
		d, err := h.simulated(id)
		if err == nil {
			s.Initial[id], err = checkState(d, state)
		}
		if err != nil {
			file.Errorf(yamlfile.At(file.Root, "initial"), "initial: %v", err)
		}
	}
	for i := range s.Steps {
		step, node := &s.Steps[i], yamlfile.Item(yamlfile.Child(file.Root, "steps"), i)
		step.Line = node.Line
		if _, err := h.compile(step); err != nil {
			file.Errorf(node, "%v", err)
		}
		if err := h.checkExpect(step); err != nil {
			file.Errorf(yamlfile.At(node, "expect"), "%v", err)
		}
	}
}
