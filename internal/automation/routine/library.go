package routine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"readback/internal/config/yamlfile"
)

// Library is a house's checked routines, orders and skills.
type Library struct {
	Home     Home
	Routines []*Routine
	Orders   []*Order
	Skills   []*Skill
}

var yamlEndings = []string{".yaml", ".yml"}

// Routine returns the routine with an id, or nil.
func (l *Library) Routine(id string) *Routine {
	if i := slices.IndexFunc(l.Routines, func(r *Routine) bool { return r.ID == id }); i >= 0 {
		return l.Routines[i]
	}
	return nil
}

// Admits says why a routine with this id and these names cannot be added, if it cannot.
func (l *Library) Admits(id string, names []string) error {
	if l.Routine(id) != nil || slices.ContainsFunc(l.Orders, func(o *Order) bool { return o.ID == id }) {
		return fmt.Errorf("there is already a routine or order with the id %s; rename one", id)
	}
	if len(l.Routines) >= MaxCount || len(l.Orders) >= MaxCount {
		return fmt.Errorf("a house can have at most %d routines and %d orders", MaxCount, MaxCount)
	}
	for _, other := range l.Routines {
		for _, name := range other.Names() {
			if slices.ContainsFunc(names, func(own string) bool { return strings.EqualFold(own, name) }) {
				return fmt.Errorf("another routine is already called %q; rename one", name)
			}
		}
	}
	return nil
}

// Add adds a checked routine.
func (l *Library) Add(r *Routine) error {
	err := l.Admits(r.ID, r.Names())
	if err == nil {
		l.Routines = append(l.Routines, r)
	}
	return err
}

// Replace puts a checked routine in the place of the one with its id. The old list of routines is not changed.
func (l *Library) Replace(r *Routine) error {
	others := Library{Orders: l.Orders}
	for _, other := range l.Routines {
		if other.callees[r.ID] != nil { // it is linked to the old one for good
			return fmt.Errorf("another routine runs %s, so it cannot be replaced; a person must edit it", r.ID)
		}
		if other.ID != r.ID {
			others.Routines = append(others.Routines, other)
		}
	}
	err := others.Add(r)
	if err == nil {
		l.Routines = others.Routines
	}
	return err
}

func (l *Library) addOrder(o *Order) error {
	err := l.Admits(o.ID, nil)
	if err == nil {
		l.Orders = append(l.Orders, o)
	}
	return err
}

// Decode adds the routines and orders that stand in the config itself, and notes their mistakes there.
func (l *Library) Decode(config *yamlfile.File, routines, orders []*yaml.Node) {
	// A routine's text is shown to callers, so no secret from the environment may enter it.
	f := &yamlfile.File{Name: config.Name}
	for _, node := range slices.Concat(routines, orders) {
		if node == nil {
			continue
		}
		var err error
		if before := f.Count(); slices.Contains(routines, node) {
			if r := decodeRoutine(f, node, "", l.Home); f.Count() == before {
				err = l.Add(r)
			}
		} else if o := decodeOrder(f, node, "", l.Home); f.Count() == before {
			err = l.addOrder(o)
		}
		if err != nil {
			f.Errorf(node, "%v", err)
		}
	}
	var problems yamlfile.Problems
	errors.As(f.Err(), &problems)
	config.Merge(problems)
}

// Load adds what is in the directories routines, orders and skills under dir, and returns the mistakes.
func (l *Library) Load(dir string) yamlfile.Problems {
	routines := l.LoadRoutines(filepath.Join(dir, "routines"))
	orders := eachFile(filepath.Join(dir, "orders"), yamlEndings, func(path, id string, data []byte) error {
		o, err := parseOrder(path, id, data, l.Home)
		if err != nil {
			return err
		}
		return l.addOrder(o)
	})
	skills := eachFile(filepath.Join(dir, "skills"), []string{".md"}, func(path, id string, data []byte) error {
		if len(l.Skills) >= MaxCount {
			return fmt.Errorf("a house can have at most %d skills", MaxCount)
		}
		s, err := parseSkill(path, id, data, l.Home)
		if err == nil {
			l.Skills = append(l.Skills, s)
		}
		return err
	})
	return slices.Concat(routines, orders, skills)
}

// LoadRoutines adds the good routines of a directory, and returns the others' mistakes.
func (l *Library) LoadRoutines(dir string) yamlfile.Problems {
	return eachFile(dir, yamlEndings, func(path, id string, data []byte) error {
		r, err := Parse(path, id, data, l.Home)
		if err != nil {
			return err
		}
		return l.Add(r)
	})
}

// eachFile reads the files of a directory that need not exist. It skips hidden ones, such as an editor's.
func eachFile(dir string, endings []string, read func(path, id string, data []byte) error) (problems yamlfile.Problems) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return yamlfile.Problems{{File: dir, Message: err.Error()}}
	}
	for _, entry := range entries {
		name, ending := entry.Name(), filepath.Ext(entry.Name())
		if strings.HasPrefix(name, ".") || !slices.Contains(endings, strings.ToLower(ending)) {
			continue
		}
		path := filepath.Join(dir, name)
		data, err := yamlfile.ReadAll(path)
		if err == nil {
			err = read(path, strings.TrimSuffix(name, ending), data)
		}
		var found yamlfile.Problems
		if err != nil && !errors.As(err, &found) {
			found = yamlfile.Problems{{File: path, Message: err.Error()}}
		}
		problems = append(problems, found...)
	}
	return problems
}
