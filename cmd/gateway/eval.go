package main

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"readback/agent"
	"readback/devices"
	"readback/internal/config"
	"readback/internal/lab/eval"
	"readback/internal/plaintext"
)

type evalFlags struct {
	engine, lang  string
	limit, sample int
	seed          uint64
	hideHeldOut   bool
	declined      bool
	part          string
	setAside      []string
}

func (a *app) evalCommands() []*cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use: "eval DIR", Short: "Score the grammar or a model on labelled sentences, in simulated homes", Args: cobra.ExactArgs(1),
		Example: "  gateway eval configs/eval\n  gateway eval configs/eval --engine model --sample 20 --config gateway.yaml",
		RunE: func(cmd *cobra.Command, args []string) error {
			cases, err := f.cases(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			opts, err := a.evalOptions(agent.Engine(f.engine))
			if err != nil {
				return err
			}
			opts.SetAside = f.setAside
			report, err := eval.Run(cmd.Context(), cases, opts)
			if err != nil {
				return err
			}
			if f.hideHeldOut {
				report.Misses = slices.DeleteFunc(report.Misses, eval.Trial.HeldOut)
			}
			return show(a, report, func() { a.printEval(report) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.engine, "engine", string(agent.Grammar), "grammar, model or auto; the model is the config's llm")
	flags.StringVar(&f.lang, "lang", "", "only the cases in this language")
	flags.IntVar(&f.limit, "limit", 0, "only the first N cases")
	flags.IntVar(&f.sample, "sample", 0, "only N cases, drawn by --seed")
	flags.Uint64Var(&f.seed, "seed", 1, "the seed of --sample")
	flags.BoolVar(&f.hideHeldOut, "hide-held-out", false, "score the held-out quarter, but do not list its misses")
	flags.StringVar(&f.part, "part", "", "only the quarter that is held-out, or the rest, which is for tuning")
	flags.BoolVar(&f.declined, "declined", false, "only the cases that the grammar declines, which are what a model gets")
	flags.StringSliceVar(&f.setAside, "set-aside", nil, "folders of which a fixed third is scored by itself, and never listed")
	return []*cobra.Command{cmd}
}

func (f evalFlags) cases(ctx context.Context, dir string) ([]eval.Case, error) {
	if f.limit < 0 || f.sample < 0 {
		return nil, devices.Errorf(devices.ErrInvalid, "--limit and --sample cannot be negative")
	}
	cases, err := eval.Load(dir)
	if err != nil {
		return nil, err
	}
	cases = slices.DeleteFunc(cases, func(c eval.Case) bool { return f.lang != "" && c.Lang != f.lang })
	if len(cases) == 0 {
		return nil, devices.Errorf(devices.ErrInvalid, "%s has no case in the language %.40q", dir, f.lang)
	}
	switch f.part {
	case "":
	case "held-out":
		cases = slices.DeleteFunc(cases, func(c eval.Case) bool { return !c.HeldOut() })
	case "tuning":
		cases = slices.DeleteFunc(cases, func(c eval.Case) bool { return c.HeldOut() || (c.SetAside() && slices.Contains(f.setAside, c.Set)) })
	default:
		return nil, devices.Errorf(devices.ErrInvalid, "unknown part %.40q; use held-out or tuning", f.part)
	}
	if f.declined {
		if cases, err = eval.DeclinedByGrammar(ctx, cases); err != nil {
			return nil, err
		}
	}
	if len(cases) == 0 {
		return nil, devices.Errorf(devices.ErrInvalid, "%s has no such case", dir)
	}
	if f.sample > 0 {
		cases = eval.Sample(cases, f.sample, f.seed)
	}
	if f.limit > 0 {
		cases = cases[:min(f.limit, len(cases))]
	}
	return cases, nil
}

func (a *app) evalOptions(engine agent.Engine) (eval.Options, error) {
	opts := eval.Options{Engine: engine, Progress: a.progressBar()}
	switch engine {
	case agent.Grammar:
		return opts, nil
	case agent.Model, agent.Auto:
		// Only the llm section is used, so the house's other secrets need not be set.
		cfg, err := a.loadConfig(config.Options{Simulated: true})
		if err != nil {
			return opts, err
		}
		if cfg.LLM.BaseURL == "" || cfg.LLM.Model == "" {
			return opts, devices.Errorf(devices.ErrInvalid, "--engine %s needs llm.base_url and llm.model in %s", engine, cfg.Path)
		}
		opts.LLM, opts.Transport = cfg.LLM, http.DefaultTransport
		return opts, nil
	}
	return opts, devices.Errorf(devices.ErrInvalid, "unknown engine %.40q; use grammar, model or auto", engine)
}

// progressBar redraws one line on a terminal, and otherwise adds a line for each tenth.
func (a *app) progressBar() func(done, total int) {
	const width = 30
	terminal := isTerminal(a.errOut)
	return func(done, total int) {
		filled := done * width / total
		line := fmt.Sprintf("[%s%s] %d/%d", strings.Repeat("#", filled), strings.Repeat("-", width-filled), done, total)
		switch {
		case terminal && done < total:
			line = "\r" + line
		case terminal:
			line = "\r" + line + "\n"
		case done*10/total > (done-1)*10/total:
			line += "\n"
		default:
			return
		}
		_, _ = fmt.Fprint(a.errOut, line) // progress is not worth failing for
	}
}

func (a *app) printEval(report eval.Report) {
	states := func(byID map[string]devices.State) string {
		var parts []string
		for _, id := range slices.Sorted(maps.Keys(byID)) {
			parts = append(parts, id+" "+byID[id].String())
		}
		return strings.Join(parts, "; ")
	}
	for _, miss := range report.Misses {
		a.printf("%s (%s, %s): %s\n", miss.Verdict, miss.Set, miss.ID, miss.Text)
		a.printf("  wanted: %s %s%s\n", miss.Type, states(miss.Expect), strings.Join(miss.About, ", "))
		if len(miss.Written) > 0 {
			a.printf("  written: %s\n", states(miss.Written))
		}
		if miss.Model != "" {
			a.printf("  the model: %s\n", plaintext.OneLine(miss.Model))
		}
		a.printf("  %s: %s\n\n", miss.Outcome, miss.Reply)
	}
	rows := [][]string{{"", "CASES", "RIGHT", "WRONG ACTIONS", "FALSE ANSWERS"}}
	for _, s := range append(report.Scores, report.Total) {
		share := func(n int) string { return fmt.Sprintf("%d (%.2f%%)", n, 100*float64(n)/float64(s.Cases)) }
		rows = append(rows, []string{s.Name, strconv.Itoa(s.Cases), share(s.Right), share(s.WrongActions), strconv.Itoa(s.FalseAnswers)})
	}
	a.table(rows)
	if m := report.Model; m != nil {
		a.printf("%d sentences reached the model: median %.1f s, first %.1f s, slowest %.1f s; %d ended with a question, and %d with no usable reply.\n",
			m.Asked, m.Median, m.First, m.Slowest, m.Questions, m.Errors)
	}
	a.printf("Engine: %s. Time: %.1f s.\n", report.Engine, report.Seconds)
}
