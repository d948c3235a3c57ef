package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation"
	"readback/internal/automation/tree"
	"readback/internal/client"
	"readback/internal/config/yamlfile"
	"readback/internal/front/api"
)

func (a *app) routineCommands() []*cobra.Command {
	command := func(use, short string, args int, work func(context.Context, *client.Client, []string) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(args), RunE: a.withClient(work)}
	}
	routine := command("routine", "List, run and cancel routines, their triggers and delays", 0, a.listRoutines)
	routine.Aliases = []string{"routines"}
	routine.AddCommand(
		command("list", "List the routines", 0, a.listRoutines),
		command("show ID", "Show a routine's parameters, and how its latest run went", 1, a.showRoutine),
		a.runRoutineCommand(),
		command("triggers", "List delays, and the triggers of routines and standing orders", 0, a.listTriggers),
		command("cancel ID", "End a routine's run, remove a delay, or switch a trigger off", 1, a.cancelRoutine),
		command("resume TRIGGER", "Switch a cancelled trigger on again", 1, func(ctx context.Context, c *client.Client, args []string) error {
			return a.confirm("The trigger is on.")(client.Post[api.OK](ctx, c, "/v1/triggers/"+url.PathEscape(args[0])+"/resume", struct{}{}))
		}),
		command("drafts", "Read the routines that wait for approval", 0, a.listDrafts),
		command("approve DRAFT", "Make a draft a routine, triggers and all", 1, a.decideDraft(true, "The routine is in force.")),
		command("reject DRAFT", "Discard a draft", 1, a.decideDraft(false, "The draft is discarded.")),
		command("remove ID", "Delete a routine that began as a draft", 1, func(ctx context.Context, c *client.Client, args []string) error {
			return a.confirm("The routine is removed.")(client.Delete[api.OK](ctx, c, "/v1/routines/"+url.PathEscape(args[0])))
		}),
	)
	return []*cobra.Command{routine, command("export DIR", "Write the house as plain text files, for grep", 1, a.exportTree)}
}

// confirm prints a message if a request went well.
func (a *app) confirm(message string) func(api.OK, error) error {
	return func(ok api.OK, err error) error {
		if err != nil {
			return err
		}
		return show(a, ok, func() { a.printf("%s\n", message) })
	}
}

func (a *app) listRoutines(ctx context.Context, c *client.Client, _ []string) error {
	routines, err := client.Get[[]automation.Summary](ctx, c, "/v1/routines")
	if err != nil {
		return err
	}
	return list(a, routines, "There are no routines. Add YAML files to routines/ beside the config.",
		[]string{"ID", "NAME", "LATEST RUN", "DESCRIPTION"}, func(r automation.Summary) []string {
			latest := "-"
			switch {
			case r.Suspended:
				latest = "suspended"
			case r.Running:
				latest = "running"
			case r.Last != nil:
				latest = string(r.Last.Outcome) + ", " + age(r.Last.Ended)
			}
			return []string{r.ID, r.Name, latest, r.Description}
		})
}

// findRoutine takes an id, a name or an alias.
func findRoutine(ctx context.Context, c *client.Client, name string) (automation.Summary, error) {
	routines, err := client.Get[[]automation.Summary](ctx, c, "/v1/routines")
	if err != nil {
		return automation.Summary{}, err
	}
	var ids []string
	for _, r := range routines {
		ids = append(ids, r.ID)
	}
	i := slices.Index(ids, name)
	if i < 0 {
		i = slices.IndexFunc(routines, func(r automation.Summary) bool {
			return slices.ContainsFunc(append(r.Aliases, r.Name), func(own string) bool { return strings.EqualFold(own, name) })
		})
	}
	if i < 0 {
		return automation.Summary{}, devices.Errorf(devices.ErrNotFound, "there is no routine %.70q; list them with: gateway routine", name)
	}
	return routines[i], nil
}

func (a *app) showRoutine(ctx context.Context, c *client.Client, args []string) error {
	r, err := findRoutine(ctx, c, args[0])
	if err != nil {
		return err
	}
	return show(a, r, func() {
		a.printf("%s (priority %d)\n", strings.TrimSuffix(r.Name+": "+r.Description, ": "), r.Priority)
		for _, name := range slices.Sorted(maps.Keys(r.Params)) {
			a.printf("  %s: %s\n", name, r.Params[name])
		}
		if r.Last != nil {
			a.printf("Begun %s by %s\n%s\n", clockTime(r.Last.Began), strings.TrimSpace(r.Last.By+" "+r.Last.Trigger), r.Last.Report)
		}
	})
}

func (a *app) runRoutineCommand() *cobra.Command {
	var req api.RunRequest
	var wait bool
	cmd := &cobra.Command{
		Use: "run ID [PARAM=VALUE…]", Short: "Run a routine with your own rights", Args: cobra.MinimumNArgs(1),
		Long:    "Run a routine with your own rights. The answer comes when it ends, reaches a long wait or needs a person.",
		Example: "  gateway routine run water_zones lawn=5m --wait",
	}
	cmd.RunE = a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
		req.Params = map[string]devices.Value{}
		for _, pair := range args[1:] {
			name, value, ok := strings.Cut(pair, "=")
			if !ok || !req.Params[name].IsZero() {
				return devices.Errorf(devices.ErrInvalid, "write each parameter once, like time=5m, not %.40q", pair)
			}
			req.Params[name] = yamlfile.ParseValue(value)
		}
		if cmd.Flags().Changed("wait") {
			req.Wait = &wait
		}
		r, err := findRoutine(ctx, c, args[0])
		if err != nil {
			return err
		}
		run, err := client.Post[automation.Run](ctx, c, "/v1/routines/"+r.ID+"/run", req)
		if err != nil {
			return err
		}
		return cmp.Or(show(a, run, func() { a.printf("%s\n", cmp.Or(run.Say, run.Report)) }), exitForRun(run))
	})
	cmd.Flags().BoolVar(&wait, "wait", false, "wait for its end; --wait=false waits for nothing")
	cmd.Flags().StringVar((*string)(&req.Mode), "mode", "", "plan shows what it would do, and ask makes each write wait for approval")
	return cmd
}

func exitForRun(run automation.Run) error {
	switch {
	case run.Outcome == agent.Declined:
		return exitDenied
	case run.Outcome == agent.Failed && len(run.Writes) == 0:
		return exitFailed
	}
	return exitForTask(agent.Result{Outcome: run.Outcome, Writes: run.Writes})
}

func (a *app) listTriggers(ctx context.Context, c *client.Client, _ []string) error {
	triggers, err := client.Get[[]automation.Trigger](ctx, c, "/v1/triggers")
	if err != nil {
		return err
	}
	return list(a, triggers, "There are no triggers or delays.", []string{"ID", "KIND", "WHEN", "NEXT", "DOES"}, func(t automation.Trigger) []string {
		next := clockTime(t.Next)
		if t.Cancelled {
			next = "cancelled"
		} else if !t.Next.IsZero() {
			next += t.Next.Local().Format(" MST") // WHEN is in the home's zone, which may be another
		}
		return []string{t.ID, t.Kind, t.When, next, t.Does}
	})
}

// cancelRoutine takes the id of a trigger, of a delay or of a routine, whose forms never clash.
func (a *app) cancelRoutine(ctx context.Context, c *client.Client, args []string) error {
	ok, err := client.Post[api.OK](ctx, c, "/v1/triggers/"+url.PathEscape(args[0])+"/cancel", struct{}{})
	var refused *client.Error
	if !errors.As(err, &refused) || refused.Status != http.StatusNotFound {
		return a.confirm("It is cancelled.")(ok, err)
	}
	id := args[0]
	if r, err := findRoutine(ctx, c, id); err == nil {
		id = r.ID
	}
	run, err := client.Post[automation.Run](ctx, c, "/v1/routines/"+url.PathEscape(id)+"/cancel", struct{}{})
	if err != nil {
		return err
	}
	return show(a, run, func() { a.printf("%s\n", cmp.Or(run.Say, run.Report, "It is cancelled.")) })
}

func (a *app) listDrafts(ctx context.Context, c *client.Client, _ []string) error {
	drafts, err := client.Get[[]automation.Draft](ctx, c, "/v1/drafts")
	if err != nil {
		return err
	}
	return show(a, drafts, func() {
		if len(drafts) == 0 {
			a.printf("No drafts are waiting.\n")
		}
		for _, d := range drafts {
			a.printf("%s, drafted by %s %s:\n", d.Routine, d.By, age(d.Time))
			for line := range strings.Lines(d.YAML) {
				a.printf("  | %s\n", strings.TrimRight(line, "\r\n"))
			}
			a.printf("decide with: gateway routine approve %s, or reject\n\n", d.ID)
		}
	})
}

func (a *app) decideDraft(approve bool, message string) func(context.Context, *client.Client, []string) error {
	return func(ctx context.Context, c *client.Client, args []string) error {
		return a.confirm(message)(client.Post[api.OK](ctx, c, "/v1/drafts/"+url.PathEscape(args[0]), api.Decision{Approve: &approve}))
	}
}

func (a *app) exportTree(ctx context.Context, c *client.Client, args []string) error {
	files, err := client.Get[tree.Tree](ctx, c, "/v1/tree")
	if err == nil {
		err = files.Export(args[0])
	}
	if err != nil {
		return err
	}
	return show(a, files.Paths(), func() { a.printf("Wrote %d files to %s.\n", len(files), args[0]) })
}
