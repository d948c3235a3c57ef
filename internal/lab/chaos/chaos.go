// Package chaos is the fault campaign. Each seed becomes a scenario of random writes and faults,
// which runs like any other and is judged by the oracle.
package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/lab/scenario"
	"readback/internal/lab/scenario/oracle"
)

// WritesPerSeed is how many writes one seed asks for, in one life of a house.
const WritesPerSeed = 1000

// maxFindings bounds the failing seeds that are kept. All are counted.
const maxFindings = 100

// Campaign is a run of consecutive seeds.
type Campaign struct {
	// Config is the house's file, and Path where its relative paths begin. Without one, each seed draws its own house.
	Config []byte
	Path   string
	// Seed is the first seed. Further ones follow until Writes writes have been asked for.
	Seed    uint64
	Writes  int
	Variant Variant
	// Jobs is how many seeds run side by side.
	Jobs int
	// Progress is told of each seed that has ended, one at a time.
	Progress func(Report)
}

// Report is what a campaign found.
type Report struct {
	Variant   Variant          `json:"variant"`
	Seeds     int              `json:"seeds"`
	Failing   int              `json:"failing_seeds"`
	Simulated devices.Duration `json:"simulated"`
	Took      devices.Duration `json:"took"`
	oracle.Figures
	// Findings are in the order of their seeds.
	Findings []Finding `json:"findings"`
}

// Finding is the first broken promise of a seed.
type Finding struct {
	Seed uint64 `json:"seed"`
	oracle.Violation
}

// Run runs the seeds. If ctx ends first,
// it returns what the finished seeds found, and the error.
func (c Campaign) Run(ctx context.Context) (Report, error) {
	_, err := c.config(c.Seed)
	if err != nil {
		return Report{}, err
	}
	report := Report{Variant: c.Variant, Findings: []Finding{}}
	report.Add(oracle.Figures{})
	began, next := time.Now(), uint64(0)
	var mu sync.Mutex
	var jobs sync.WaitGroup
	for range max(c.Jobs, 1) {
		jobs.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			for err == nil && next < c.seeds() {
				seed := c.Seed + next
				next++
				mu.Unlock()
				result, failed := c.runSeed(ctx, seed)
				mu.Lock()
				if failed != nil {
					err = cmp.Or(err, fmt.Errorf("seed %d: %w", seed, failed))
					return
				}
				if report.add(seed, result); c.Progress != nil {
					c.Progress(report)
				}
			}
		})
	}
	jobs.Wait()
	report.Took = devices.Duration(time.Since(began))
	slices.SortFunc(report.Findings, func(a, b Finding) int { return cmp.Compare(a.Seed, b.Seed) })
	return report, err
}

func (c Campaign) seeds() uint64 { return uint64((c.Writes + WritesPerSeed - 1) / WritesPerSeed) }

func (c Campaign) house(seed uint64) []byte {
	if c.Config == nil {
		return drawHouse(seed)
	}
	return c.Config
}

func (c Campaign) config(seed uint64) (*config.Config, error) {
	cfg, err := config.Parse(c.Path, c.house(seed), config.Options{Simulated: true})
	if err != nil {
		return nil, err
	}
	for _, unit := range cfg.House.Units {
		if !unit.Volatile && !unit.Device.Kind.ReadOnly() {
			return cfg, nil
		}
	}
	return nil, devices.Errorf(devices.ErrInvalid, "%s has nothing to write to but virtual devices, which have no faults", c.Path)
}

func (c Campaign) steps(cfg *config.Config, seed uint64) []scenario.Step {
	return generate(cfg.House, seed, min(c.Writes, WritesPerSeed))
}

func (c Campaign) runSeed(ctx context.Context, seed uint64) (scenario.Result, error) {
	cfg, err := c.config(seed)
	if err != nil {
		return scenario.Result{}, err
	}
	return c.run(ctx, cfg, c.steps(cfg, seed))
}

func (c Campaign) run(ctx context.Context, cfg *config.Config, steps []scenario.Step) (scenario.Result, error) {
	s := &scenario.Scenario{House: cfg, Promises: true, Steps: steps}
	result, err := scenario.Run(ctx, s, scenario.Options{Alter: c.Variant.Alter})
	if err == nil && result.Verdict == nil {
		err = errors.New(result.Report())
	}
	return result, err
}

func (r *Report) add(seed uint64, result scenario.Result) {
	r.Seeds++
	r.Simulated += result.Simulated
	r.Add(result.Verdict.Figures)
	if found := result.Verdict.Violations; len(found) > 0 {
		if r.Failing++; len(r.Findings) < maxFindings {
			r.Findings = append(r.Findings, Finding{seed, found[0]})
		}
	}
}
