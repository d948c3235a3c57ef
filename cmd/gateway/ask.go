package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"readback/agent"
	"readback/devices"
	"readback/internal/client"
)

func (a *app) askCommands() []*cobra.Command {
	var ask agent.Ask
	cmd := &cobra.Command{
		Use: "ask [SENTENCE]", Short: "Say what you want, and hear what the devices confirm",
		Long:    "Say what you want, and hear what the devices confirm.\n\nWithout a sentence it is a conversation: Ctrl-C cancels a task, and Ctrl-D leaves.",
		Example: "  gateway ask \"turn off the kitchen light\"\n  gateway ask --mode plan \"get the house ready for the night\"\n  gateway ask",
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			if len(args) == 0 {
				return a.talk(ctx, c, ask)
			}
			ask.Text = strings.Join(args, " ")
			return a.showResult(a.askLive(ctx, c, ask))
		}),
	}
	cmd.Flags().StringVar(&ask.Area, "area", "", "the room you are in")
	cmd.Flags().StringVar((*string)(&ask.Mode), "mode", "", "plan, ask or auto")
	cmd.Flags().StringVar((*string)(&ask.Engine), "engine", "", "auto, grammar or model")
	cmd.Flags().StringVar(&ask.Conversation, "conversation", "", "any name; it ties follow-ups and answers to what came before")
	undo := &cobra.Command{
		Use: "undo", Short: "Take back your last change to reversible devices", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			return a.showResult(client.Post[agent.Result](ctx, c, "/v1/undo", struct{}{}))
		}),
	}
	return []*cobra.Command{cmd, undo, a.tasksCommand()}
}

func (a *app) tasksCommand() *cobra.Command {
	tasks := &cobra.Command{
		Use: "tasks", Short: "List the latest sentences and what became of them", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			all, err := client.Get[[]agent.Task](ctx, c, "/v1/tasks")
			if err != nil {
				return err
			}
			return list(a, all, "No task yet.", []string{"ID", "TIME", "BY", "ENGINE", "OUTCOME", "TEXT"}, func(t agent.Task) []string {
				return []string{t.ID, clockTime(t.Time), t.By, string(t.Engine), string(t.Outcome), fmt.Sprintf("%.60q", t.Text)}
			})
		}),
	}
	tasks.AddCommand(&cobra.Command{Use: "list", Short: tasks.Short, Args: cobra.NoArgs, RunE: tasks.RunE}, &cobra.Command{
		Use: "run ID", Short: "Carry out a planned task", Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			return a.showResult(steerTask(ctx, c, args[0], "run"))
		}),
	}, &cobra.Command{
		Use: "cancel ID", Short: "End a task that runs or waits", Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			result, err := steerTask(ctx, c, args[0], "cancel")
			if err != nil {
				return err
			}
			return show(a, result, func() { a.printAnswer(result) })
		}),
	})
	return tasks
}

func steerTask(ctx context.Context, c *client.Client, id, how string) (agent.Result, error) {
	return client.Post[agent.Result](ctx, c, "/v1/tasks/"+segment(id)+"/"+how, struct{}{})
}

func (a *app) showResult(result agent.Result, err error) error {
	if err != nil {
		return err
	}
	return cmp.Or(show(a, result, func() {
		a.printAnswer(result)
		for _, r := range result.Writes {
			if r.Outcome == devices.AwaitingApproval {
				a.printf("  decide with: gateway approve %s\n", r.ID)
			}
		}
		if result.Conversation != "" {
			a.printf("  answer with: gateway ask --conversation %q \"…\"\n", result.Conversation)
		} else if result.Outcome == agent.Planned && len(result.Writes) > 0 {
			a.printf("  run it with: gateway tasks run %s\n", result.ID)
		}
	}), exitForTask(result))
}

// printAnswer quotes a model's words, so that they cannot pass for the gateway's.
func (a *app) printAnswer(result agent.Result) {
	a.printf("%s\n", result.Reply)
	if result.Question != "" {
		a.printf("  the model asks: %q\n", result.Question)
	} else if result.Comment != "" {
		a.printf("  the model says (unverified): %q\n", result.Comment)
	}
}

// explainTask is "gateway why" for an id that names no write. Found is false if it names no task either.
func (a *app) explainTask(ctx context.Context, c *client.Client, id string) (found bool, err error) {
	task, err := client.Get[agent.Task](ctx, c, "/v1/tasks/"+segment(id))
	if err != nil {
		return codeOf(err) != exitInvalid, err
	}
	return true, show(a, task, func() {
		a.printf("%s: task %s by %s at %s, through the %s\n", task.Outcome, task.ID, task.By, clockTime(task.Time), task.Engine)
		for _, step := range task.Steps {
			if step.Kind == "model" {
				step.Text = fmt.Sprintf("(unverified) %q", step.Text)
			}
			a.printf("  %s  %-8s  %s\n", step.Time.Local().Format(time.TimeOnly), step.Kind, strings.ReplaceAll(step.Text, "\n", "\n"+strings.Repeat(" ", 22)))
		}
		for _, r := range task.Writes {
			a.printf("write %s %s\n", cmp.Or(r.ID, "-"), receiptLine(r))
		}
		if u := task.Usage; u.Turns > 0 {
			a.printf("turns %d, tokens %d, money %.4f, time %s, refuted claims %d\n", u.Turns, u.Tokens, u.Money, u.Time, u.Refuted)
		}
	})
}
