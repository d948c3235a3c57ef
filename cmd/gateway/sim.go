package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/config/yamlfile"
	"readback/internal/front/api"
	"readback/internal/lab/chaos"
	"readback/internal/lab/scenario"
	"readback/simulators"
)

func (a *app) simCommands() []*cobra.Command {
	sim := parentCommand("sim", "Test a house against simulated devices")
	sim.AddCommand(a.simRunCommand(), a.chaosCommand())
	sim.AddCommand(a.meddleCommands()...)
	return []*cobra.Command{sim}
}

func (a *app) simRunCommand() *cobra.Command {
	var junit, variantName string
	var trace bool
	run := &cobra.Command{
		Use: "run FILE...", Short: "Run scenarios on a fake clock", Args: cobra.MinimumNArgs(1),
		Long: "Run scenarios, or each scenario in a directory. --config replaces the config that they name.\n" +
			"The exit code is 0 if all pass, 1 if one fails, and 2 if a file has a mistake.",
		RunE: func(cmd *cobra.Command, paths []string) error {
			variant, err := chaos.ParseVariant(variantName)
			if err != nil {
				return err
			}
			opts := scenario.Options{Alter: variant.Alter}
			if trace && !a.json {
				opts.Trace = func(line string) { a.printf("%s\n", line) }
			}
			return a.runScenarios(cmd.Context(), paths, opts, junit)
		},
	}
	run.Flags().StringVar(&junit, "junit", "", "also write the results to this file, as JUnit XML")
	run.Flags().BoolVarP(&trace, "trace", "v", false, "print each step, receipt, event and true change")
	run.Flags().StringVar(&variantName, "variant", string(chaos.Whole), "take a part of the gateway out, as sim chaos does")
	return run
}

// loadScenarios reports the mistakes of every file before any runs.
func (a *app) loadScenarios(paths []string) ([]*scenario.Scenario, error) {
	var all []*scenario.Scenario
	var errs []error
	for _, path := range paths {
		files := []string{path}
		if entries, err := os.ReadDir(path); err == nil {
			files = nil
			for _, entry := range entries {
				file := filepath.Join(path, entry.Name())
				if ext := filepath.Ext(file); !entry.IsDir() && (ext == ".yaml" || ext == ".yml") && !isConfig(file) {
					files = append(files, file)
				}
			}
		}
		if len(files) == 0 {
			errs = append(errs, yamlfile.Problems{{File: path, Message: "there is no .yaml file with a scenario in this directory"}})
		}
		for _, file := range files {
			s, err := scenario.Load(file, a.configPath)
			all = append(all, s)
			if err != nil && !slices.ContainsFunc(errs, func(seen error) bool { return seen.Error() == err.Error() }) {
				errs = append(errs, err)
			}
		}
	}
	return all, errors.Join(errs...)
}

// isConfig is false for a file that cannot be read or has steps, so that a broken scenario is never passed over.
func isConfig(path string) bool {
	data, err := yamlfile.ReadAll(path)
	if err != nil {
		return false
	}
	file := yamlfile.Skim(path, data)
	return file != nil && yamlfile.Child(file.Root, "devices") != nil && yamlfile.Child(file.Root, "steps") == nil
}

func (a *app) runScenarios(ctx context.Context, paths []string, opts scenario.Options, junit string) error {
	all, err := a.loadScenarios(paths)
	if err != nil {
		return err
	}
	var results []scenario.Result
	failed := 0
	for _, s := range all {
		result, err := scenario.Run(ctx, s, opts)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			result = scenario.Result{Name: s.Name, File: s.File, Failure: &scenario.Failure{Step: "it could not be run", Diff: []string{err.Error()}}}
		}
		if results = append(results, result); result.Failure != nil {
			failed++
		}
		switch {
		case a.json:
		case result.Failure != nil:
			a.printf("FAIL  %s\n%s\n", result.Name, result.Report())
		default:
			a.printf("ok    %s (%d steps, %s in %s)\n", result.Name, result.Steps, result.Simulated, result.Took)
		}
	}
	err = show(a, results, func() { a.printf("%d passed, %d failed\n", len(results)-failed, failed) })
	if junit != "" {
		err = errors.Join(err, writeJUnit(junit, results))
	}
	if failed > 0 {
		return cmp.Or[error](err, exitError)
	}
	return err
}

func writeJUnit(path string, results []scenario.Result) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(scenario.WriteJUnit(file, results), file.Close())
}

// meddleCommands disturb the house of a running "gateway serve --simulate".
func (a *app) meddleCommands() []*cobra.Command {
	command := func(use, short string, args cobra.PositionalArgs, change func(rest []string) (api.Meddle, error)) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: args, RunE: a.withSimulation(func(ctx context.Context, c *client.Client, args []string) error {
			m, err := change(args[1:])
			if err != nil {
				return err
			}
			truth, err := meddle(ctx, c, args[0], m)
			if err != nil {
				return err
			}
			return show(a, truth, func() { a.printf("%s is truly %s; faults: %v\n", truth.Device, rounded(truth.Truth), truth.Faults) })
		})}
	}
	return []*cobra.Command{
		{
			Use: "truth", Short: "Show a running simulation's truth beside the gateway's belief", Args: cobra.NoArgs,
			RunE: a.withSimulation(func(ctx context.Context, c *client.Client, _ []string) error { return a.showTruth(ctx, c) }),
		},
		command("fault ID FAULT", "Give a device of a running simulation a fault", cobra.ExactArgs(2),
			func(rest []string) (api.Meddle, error) {
				return api.Meddle{Fault: simulators.Fault(strings.ToLower(rest[0]))}, nil
			}),
		command("heal ID", "End the faults of a device of a running simulation", cobra.ExactArgs(1),
			func([]string) (api.Meddle, error) { return api.Meddle{Heal: true}, nil }),
		command("press ID NAME=VALUE...", "Change a device of a running simulation as a hand would, or press a button: single, double, hold", cobra.MinimumNArgs(2),
			func(rest []string) (api.Meddle, error) {
				if word := strings.TrimPrefix(rest[0], "action="); len(rest) == 1 && !strings.Contains(word, "=") {
					return api.Meddle{Click: word}, nil
				}
				state, err := parseSettings(rest)
				return api.Meddle{Press: state}, err
			}),
	}
}

func (a *app) withSimulation(work func(context.Context, *client.Client, []string) error) func(*cobra.Command, []string) error {
	return a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
		if _, err := client.Get[[]api.Truth](ctx, c, "/v1/sim/devices"); err != nil && codeOf(err) == exitInvalid {
			return devices.Errorf(devices.ErrInvalid, "the gateway at %s is not a simulation; start one with: gateway serve --simulate", c.URL)
		}
		return work(ctx, c, args)
	})
}
