package chaos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"readback/internal/config"
	"readback/internal/config/yamlfile"
	"readback/internal/lab/scenario"
	"readback/internal/lab/scenario/oracle"
	"readback/reconcile"
)

// How much is spent on making a scenario shorter.
const maxTries, maxShrinking = 400, 30 * time.Second

// Reproduce returns a scenario file with the finding's breach in it, and as few steps as could be found.
func (c Campaign) Reproduce(ctx context.Context, f Finding) (string, error) {
	cfg, err := c.config(f.Seed)
	if err != nil {
		return "", err
	}
	s := shrinker{Campaign: c, ctx: ctx, cfg: cfg, want: f.Violation, steps: c.steps(cfg, f.Seed)}
	s.began = time.Now()
	s.shrink()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	var text strings.Builder
	fmt.Fprintf(&text, "# %s\n", s.want)
	if !s.repeated {
		text.WriteString("# This depends on how goroutines take turns, and did not come again. Run it several times.\n")
	}
	if c.Variant != Whole {
		fmt.Fprintf(&text, "# Run it with --variant %s\n", c.Variant)
	}
	fmt.Fprintf(&text, "name: seed %d\npromises: true\nsteps:\n", f.Seed)
	for _, step := range s.steps {
		fmt.Fprintf(&text, "  - %s\n", step)
	}
	file, err := yamlfile.Parse(c.Path, c.house(f.Seed))
	if err != nil {
		return "", err
	}
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = encoder.Encode(map[string]*yaml.Node{"config": simulatedPart(file.Root)})
	return text.String(), err
}

// simulatedPart leaves out the sections that a simulation ignores, which are those with secrets.
func simulatedPart(root *yaml.Node) *yaml.Node {
	for _, key := range []string{"mqtt", "http", "llm", "alerts", "heartbeat", "homekit", "home_assistant", "data_dir"} {
		root = yamlfile.Without(root, key)
	}
	return root
}

type shrinker struct {
	Campaign
	ctx      context.Context
	cfg      *config.Config
	want     oracle.Violation
	steps    []scenario.Step
	tries    int
	began    time.Time
	repeated bool
}

// try keeps the steps if they still lead to the same kind of breach on the same device.
func (s *shrinker) try(steps []scenario.Step) bool {
	if s.tries++; s.tries > maxTries || (s.repeated && time.Since(s.began) > maxShrinking) || len(steps) == 0 {
		return false
	}
	steps = joinWaits(steps)
	result, err := s.run(s.ctx, s.cfg, steps)
	if err != nil {
		return false
	}
	for _, found := range result.Verdict.Violations {
		if found.Breach == s.want.Breach && found.Device == s.want.Device {
			s.steps, s.want, s.repeated = steps, found, true
			return true
		}
	}
	return false
}

func (s *shrinker) shrink() {
	var waited time.Duration
	if end := slices.IndexFunc(s.steps, func(step scenario.Step) bool {
		waited += step.Wait.Std()
		return waited > s.want.After.Std()+time.Second
	}); end < 0 || !s.try(s.steps[:end+1]) {
		s.try(s.steps)
	}
	alone := s.steps
	for _, unit := range s.cfg.House.Units {
		if unit.Device.ID != s.want.Device {
			alone = without(alone, unit)
		}
	}
	if !s.try(alone) {
		for _, unit := range s.cfg.House.Units {
			s.try(without(s.steps, unit))
		}
	}
	// Waits go last, since taking one out moves everything after it.
	for _, waits := range []bool{false, true} {
		for size := len(s.steps) / 2; size >= 1 && s.repeated; size /= 2 {
			for from := 0; from < len(s.steps); from += size {
				to := min(from+size, len(s.steps))
				kept := slices.DeleteFunc(slices.Clone(s.steps[from:to]), func(step scenario.Step) bool { return waits || step.Wait == 0 })
				if len(kept) < to-from && s.try(slices.Concat(s.steps[:from], kept, s.steps[to:])) {
					from = max(from-size-1, -size)
				}
			}
		}
	}
}

// without leaves out everything that is done to one device.
func without(all []scenario.Step, unit reconcile.Unit) []scenario.Step {
	about := func(text string) bool { return strings.HasPrefix(text+" ", unit.Device.ID+" ") }
	var steps []scenario.Step
	for _, step := range all {
		asked := len(step.Set)
		step.Set = slices.DeleteFunc(slices.Clone(step.Set), about)
		if (asked == 0 || len(step.Set) > 0) && !about(step.Approve+step.Deny+step.Hold+step.Release+step.Reset+step.Fault+step.Heal+step.Press+step.Edit) {
			steps = append(steps, step)
		}
	}
	return steps
}

func joinWaits(steps []scenario.Step) []scenario.Step {
	var joined []scenario.Step
	for _, step := range steps {
		if n := len(joined); n > 0 && step.Wait != 0 && joined[n-1].Wait != 0 {
			joined[n-1].Wait += step.Wait
		} else {
			joined = append(joined, step)
		}
	}
	return joined
}
