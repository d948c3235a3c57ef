package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"readback/agent"
	"readback/internal/client"
)

func (a *app) askCommands() []*cobra.Command {
	var ask agent.Ask
	cmd := &cobra.Command{
		Use: "ask SENTENCE", Short: "Say what you want, and hear what the devices confirm", Args: cobra.MinimumNArgs(1),
		Example: `  gateway ask "turn off the kitchen light"`,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			ask.Text = strings.Join(args, " ")
			return a.showResult(client.Post[agent.Result](ctx, c, "/v1/ask", ask))
		}),
	}
	cmd.Flags().StringVar(&ask.Area, "area", "", "the room you are in")
	cmd.Flags().StringVar((*string)(&ask.Mode), "mode", "", "plan, ask or auto")
	cmd.Flags().StringVar((*string)(&ask.Engine), "engine", "", "auto, grammar or model")
	undo := &cobra.Command{
		Use: "undo", Short: "Take back your last change to reversible devices", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			return a.showResult(client.Post[agent.Result](ctx, c, "/v1/undo", struct{}{}))
		}),
	}
	return []*cobra.Command{cmd, undo}
}

func (a *app) showResult(result agent.Result, err error) error {
	if err != nil {
		return err
	}
	return cmp.Or(show(a, result, func() { a.printf("%s\n", result.Reply) }), exitForTask(result))
}

// explainTask is "gateway why" for an id that names no write. Found is false if it names no task either.
func (a *app) explainTask(context.Context, *client.Client, string) (found bool, err error) {
	return false, nil
}
