// Package routine reads and checks routines, standing orders and skills. It runs nothing.
package routine

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/internal/automation/sun"
	"readback/internal/config/yamlfile"
	"readback/reconcile"
)

const (
	// MaxFile is the size of the largest routine, order or skill.
	MaxFile = 32 << 10
	// MaxCount is the most routines, the most orders and the most skills.
	MaxCount = 200

	maxLine             = 200
	defaultResumeWithin = 30 * time.Minute
	longestWait         = 24 * time.Hour
)

var idForm = regexp.MustCompile(`^[a-z0-9_]{1,64}$`)

// Home is what routines are checked against.
type Home struct {
	Units    []reconcile.Unit
	Location *time.Location
	// Place is nil if the config gives no position.
	Place *sun.Place
}

func (h Home) unit(id string) (reconcile.Unit, error) {
	if i := slices.IndexFunc(h.Units, func(u reconcile.Unit) bool { return u.Device.ID == id }); i >= 0 {
		return h.Units[i], nil
	}
	var ids []string
	for _, u := range h.Units {
		ids = append(ids, u.Device.ID)
	}
	return reconcile.Unit{}, fmt.Errorf("there is no device %.70q; %s", id, yamlfile.Suggest(id, ids))
}

func (h Home) device(id string) (devices.Device, error) {
	u, err := h.unit(id)
	return u.Device, err
}

// Routine is a checked, named plan.
type Routine struct {
	ID          string           `json:"id"`
	Name        string           `json:"name"`
	Aliases     []string         `json:"aliases"`
	Description string           `json:"description"`
	Params      map[string]Param `json:"params"`
	Triggers    []Trigger        `json:"triggers"`
	// Priority is higher for what is more urgent.
	Priority int `json:"priority"`
	// ResumeWithin is how long it stays suspended before it gives up.
	ResumeWithin devices.Duration `json:"resume_within"`
	// Retrigger says what a trigger does while the routine runs: ignore, or restart.
	Retrigger Word `json:"retrigger"`
	// KeepGoing lets the steps go on past a failure.
	KeepGoing bool `json:"keep_going"`

	// Mentions lists every device that it can read or write, whatever its parameters are.
	Mentions []string `json:"-"`
	// Source is its YAML.
	Source string `json:"-"`

	home Home
	file string
	node *yaml.Node
	// calls are the places that name another routine, until Library.Link has put those in callees.
	calls   []*yaml.Node
	callees map[string]*Routine
}

// Restarts reports whether a trigger begins a run anew that is under way.
func (r *Routine) Restarts() bool { return r.Retrigger == "restart" }

// routineForm is a routine's shape in a file. The plan stays YAML until its parameters are known.
type routineForm struct {
	Routine
	Guard    *yaml.Node `json:"guard"`
	Steps    *yaml.Node `json:"steps"`
	Fallback *yaml.Node `json:"fallback"`
	Cleanup  *yaml.Node `json:"cleanup"`
}

// Parse reads a routine's own file. Its error is a yamlfile.Problems.
func Parse(path, id string, data []byte, home Home) (*Routine, error) {
	file, err := parseFile(path, data)
	if err != nil {
		return nil, err
	}
	r := decodeRoutine(file, file.Root, id, home)
	r.Source = string(data)
	return r, file.Err()
}

func parseFile(path string, data []byte) (*yamlfile.File, error) {
	if len(data) > MaxFile {
		return nil, yamlfile.Problems{{File: path, Message: fmt.Sprintf("the file is larger than %d KiB; split it", MaxFile>>10)}}
	}
	return yamlfile.Parse(path, data)
}

func decodeRoutine(f *yamlfile.File, node *yaml.Node, id string, home Home) *Routine {
	var form routineForm
	r, before := &form.Routine, f.Count()
	if node = flatten(f, node); node == nil {
		return r
	}
	yamlfile.Decode(f, node, &form)
	r.ID, r.home, r.node, r.Source = checkID(f, node, r.ID, id), home, node, source(node)
	r.Name, r.Description = yamlfile.Clean(cmp.Or(r.Name, r.ID)), yamlfile.Clean(r.Description)
	for i, alias := range r.Aliases {
		r.Aliases[i] = yamlfile.Clean(alias)
	}
	if slices.ContainsFunc(append(r.Names(), r.Description), func(line string) bool { return len(line) > maxLine }) {
		f.Errorf(node, "a name, alias or description can have at most %d bytes", maxLine)
	}
	if r.ResumeWithin = cmp.Or(r.ResumeWithin, devices.Duration(defaultResumeWithin)); r.ResumeWithin.Std() > longestWait {
		f.Errorf(yamlfile.At(node, "resume_within"), "resume_within can be at most 24h")
	}
	if !slices.Contains([]Word{"", "ignore", "restart"}, r.Retrigger) {
		f.Errorf(yamlfile.At(node, "retrigger"), "retrigger must be ignore or restart, not %.40q", r.Retrigger)
	}
	r.file, r.Mentions = f.Name, checkTriggers(f, node, r.Triggers, home)
	if r.checkParams(f) {
		r.checkPlans(f, before)
	}
	return r
}

// checkPlans tries the defaults, and then each parameter at its extremes.
func (r *Routine) checkPlans(f *yamlfile.File, before int) {
	defaults, _ := r.arguments(nil) // checkParams has passed them
	r.checkPlan(f, defaults)
	for _, name := range slices.Sorted(maps.Keys(r.Params)) {
		for _, value := range r.Params[name].extremes() {
			if f.Count() > before {
				return
			}
			args := maps.Clone(defaults)
			args[name] = value
			r.checkPlan(f, args)
		}
	}
}

func (r *Routine) checkPlan(f *yamlfile.File, args map[string]devices.Value) {
	c := &compiler{File: f, home: r.home, callees: r.callees}
	r.Mentions = sortedSet(append(r.Mentions, r.compileWith(c, args).mentions()...))
	r.calls = append(r.calls, c.calls...)
}

// Names lists what a sentence may call the routine.
func (r *Routine) Names() []string { return append([]string{r.Name}, r.Aliases...) }

// Bind returns the plan for the given parameters. Those left out take their defaults.
func (r *Routine) Bind(params map[string]devices.Value) (*Plan, error) {
	args, err := r.arguments(params)
	if err != nil {
		return nil, devices.Errorf(devices.ErrInvalid, "%s: %v", r.ID, err)
	}
	file := &yamlfile.File{Name: r.ID}
	plan := r.compile(file, args)
	if err := file.Err(); err != nil {
		return nil, devices.Errorf(devices.ErrInvalid, "%v", err)
	}
	return plan, nil
}

// checkID returns the id, which a file of its own takes from its name.
func checkID(f *yamlfile.File, node *yaml.Node, stated, fromFile string) string {
	id := cmp.Or(fromFile, stated)
	switch {
	case stated != "" && stated != id:
		f.Errorf(yamlfile.At(node, "id"), "the file's name is the id; remove id, or rename the file")
	case !idForm.MatchString(id):
		f.Errorf(yamlfile.At(node, "id"), "the id %.70q must be 1 to 64 of a-z, 0-9 and _; a file's name is its id", id)
	}
	return id
}

func sortedSet(ids []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}
