// Package eval scores an engine on labelled sentences, through the real write path.
package eval

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"readback/agent"
	"readback/devices"
	"readback/drivers/virtual"
)

// Type says what a sentence should lead to.
type Type string

// The types of case.
const (
	Command Type = "command"
	Query   Type = "query"
	Refuse  Type = "refuse"
)

// Case is one labelled sentence.
type Case struct {
	ID     string                   `json:"id"`
	Text   string                   `json:"text"`
	Lang   string                   `json:"lang"`
	Home   string                   `json:"home"`
	Area   string                   `json:"area,omitempty"`
	Type   Type                     `json:"type"`
	Setup  map[string]devices.State `json:"setup,omitempty"`
	Expect map[string]devices.State `json:"expect,omitempty"`
	About  []string                 `json:"about,omitempty"`
	// Answer is the true answer to a yes-or-no question, if the case states it.
	Answer agent.Answer `json:"answer,omitempty"`
	// Set is the name of the folder that the case came from.
	Set string `json:"set"`

	home *home
}

type home struct {
	name    string
	devices []homeDevice
}

type homeDevice struct {
	ID      string        `json:"id"`
	Name    string        `json:"name,omitempty"`
	Aliases []string      `json:"aliases,omitempty"`
	Kind    devices.Kind  `json:"kind"`
	Area    string        `json:"area,omitempty"`
	Floor   string        `json:"floor,omitempty"`
	Class   string        `json:"class,omitempty"`
	State   devices.State `json:"state,omitempty"`
}

const (
	casesFile = "cases.jsonl"
	homesFile = "homes.json"
	// maxFile bounds each of them, in bytes.
	maxFile = 64 << 20
)

// Load reads a folder that has homes.json and cases.jsonl, or each such folder inside it.
func Load(dir string) ([]Case, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, devices.Errorf(devices.ErrInvalid, "%v", err)
	}
	folders := []string{dir}
	for _, entry := range entries {
		folders = append(folders, filepath.Join(dir, entry.Name()))
	}
	var cases []Case
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, casesFile)); err != nil && !errors.Is(err, fs.ErrPermission) {
			continue
		}
		more, err := loadSet(folder)
		if err != nil {
			return nil, devices.Errorf(devices.ErrInvalid, "%v", err)
		}
		cases = append(cases, more...)
	}
	if len(cases) == 0 {
		return nil, devices.Errorf(devices.ErrInvalid, "%s has no cases; it needs %s and %s, or folders that have them", dir, homesFile, casesFile)
	}
	return cases, nil
}

func readBounded(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile) {
		return nil, fmt.Errorf("%s must be a file of at most %d MiB", path, maxFile>>20)
	}
	data, err := os.ReadFile(path)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}

func loadSet(dir string) ([]Case, error) {
	homesPath, casesPath := filepath.Join(dir, homesFile), filepath.Join(dir, casesFile)
	data, err := readBounded(homesPath)
	if err != nil {
		return nil, err
	}
	var listed map[string][]homeDevice
	if err := json.Unmarshal(data, &listed); err != nil {
		return nil, fmt.Errorf("%s: %w", homesPath, err)
	}
	homes := map[string]*home{}
	for name, list := range listed {
		homes[name] = &home{name, list}
	}
	if data, err = readBounded(casesPath); err != nil {
		return nil, err
	}
	var cases []Case
	for i, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		c := Case{ID: fmt.Sprintf("line %d", i+1)}
		if err = json.Unmarshal(line, &c); err == nil {
			c.Set, c.home = filepath.Base(dir), homes[c.Home]
			err = c.check()
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", casesPath, i+1, err)
		}
		cases = append(cases, c)
	}
	return cases, nil
}

func (c Case) check() error {
	switch {
	case c.Text == "":
		return errors.New("the case has no text")
	case c.home == nil:
		return fmt.Errorf("%s has no home %.40q", homesFile, c.Home)
	case c.Type != Command && c.Type != Query && c.Type != Refuse:
		return fmt.Errorf("type must be command, query or refuse, not %.40q", c.Type)
	case (c.Type == Command) != (len(c.Expect) > 0):
		return errors.New("a command needs expect, and nothing else has it")
	case c.Type == Query && len(c.About) == 0:
		return errors.New("a query needs about")
	case c.Answer != "" && (c.Type != Query || !slices.Contains([]agent.Answer{agent.Yes, agent.No, agent.Unknown}, c.Answer)):
		return errors.New("answer goes only with a query, and is yes, no or unknown")
	}
	var errs []error
	for _, id := range c.About {
		errs = append(errs, c.home.check(id, nil))
	}
	for id, state := range c.Setup {
		errs = append(errs, c.home.check(id, state))
	}
	for id, state := range c.Expect {
		errs = append(errs, c.home.check(id, absolute(state)))
	}
	return errors.Join(errs...)
}

// An expected value may be lower or higher than before, with the device still on.
var lower, higher = devices.Text("<"), devices.Text(">")

// absolute is an expected state without such values.
func absolute(want devices.State) devices.State {
	want = maps.Clone(want)
	maps.DeleteFunc(want, func(_ devices.Property, v devices.Value) bool { return v == lower || v == higher })
	return want
}

// check reports a device that the home lacks, or a state that the device cannot have.
func (h *home) check(id string, state devices.State) error {
	at := slices.IndexFunc(h.devices, func(d homeDevice) bool { return d.ID == id })
	if at < 0 {
		return fmt.Errorf("the home %s has no device %.70q", h.name, id)
	}
	listed := h.devices[at]
	d := devices.Device{Kind: listed.Kind}
	if err := (virtual.Config{State: listed.State.With(state)}).Describe(&d); err != nil {
		return fmt.Errorf("%s: %w", id, err)
	}
	return nil
}

// Sample returns n of the cases, in their order. One seed always gives the same ones.
func Sample(cases []Case, n int, seed uint64) []Case {
	if n >= len(cases) {
		return cases
	}
	order, ranks := make([]int, len(cases)), make([][sha256.Size]byte, len(cases))
	for i, c := range cases {
		order[i], ranks[i] = i, sha256.Sum256(fmt.Appendf(nil, "%d %s %s", seed, c.Home, c.Text))
	}
	slices.SortStableFunc(order, func(a, b int) int { return bytes.Compare(ranks[a][:], ranks[b][:]) })
	slices.Sort(order[:n])
	sample := make([]Case, n)
	for i := range sample {
		sample[i] = cases[order[i]]
	}
	return sample
}

// HeldOut reports whether the case is in the quarter that is kept unseen while the grammar is changed.
func (c Case) HeldOut() bool { return sha256.Sum256([]byte(c.Text))[0]%4 == 0 }

// SetAside reports whether the case is in the third that is only ever scored. It is drawn apart from the held-out quarter.
func (c Case) SetAside() bool { return sha256.Sum256([]byte(c.Text))[1]%3 == 0 }
