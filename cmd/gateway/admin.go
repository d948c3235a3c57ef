package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/front/api"
	"readback/internal/store/tokens"
)

func (a *app) adminCommands() []*cobra.Command {
	token := parentCommand("token", "Create, list and revoke tokens")
	token.AddCommand(a.createTokenCommand(), &cobra.Command{
		Use: "list", Short: "List the tokens", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			all, err := client.Get[[]tokens.Token](ctx, c, "/v1/tokens")
			if err != nil {
				return err
			}
			return list(a, all, "", []string{"NAME", "HOLDER", "SEES", "WRITES", "MODE", "EXPIRES"}, tokenRow)
		}),
	}, &cobra.Command{
		Use: "revoke NAME", Short: "End a token at once", Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			return a.done("The token is revoked.")(client.Delete[api.OK](ctx, c, "/v1/tokens/"+segment(args[0])))
		}),
	})
	return []*cobra.Command{token, a.backupCommand(), a.restoreCommand()}
}

func tokenRow(t tokens.Token) []string {
	writes := strings.Join(append([]string{string(cmp.Or(t.Risk, "all"))}, t.Also...), ",")
	if t.ReadOnly {
		writes = "none"
	} else if t.AskBeyond {
		writes += ", asks beyond"
	}
	sees := cmp.Or(strings.Join(append(t.Devices, t.Areas...), ","), "all")
	return []string{t.Name, string(t.Holder), sees, writes, string(cmp.Or(t.Mode, devices.ModeAuto)), clockTime(t.Expires)}
}

func (a *app) createTokenCommand() *cobra.Command {
	var token tokens.Token
	var person bool
	var lasts devices.Duration
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Make a token, and print its secret once", Args: cobra.ExactArgs(1),
		Example: "  gateway token create assistant --areas Garden --risk reversible --ask-beyond\n  gateway token create guest --person --areas Porch --expires 48h",
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			token.Name, token.Holder = args[0], devices.Agent
			if person {
				token.Holder = devices.Person
			}
			if lasts != 0 {
				token.Expires = time.Now().Add(lasts.Std())
			}
			made, err := client.Post[api.NewToken](ctx, c, "/v1/tokens", token)
			if err != nil {
				return err
			}
			a.warn(findTypo(ctx, c, slices.Concat(token.Devices, token.Also), token.Areas))
			return show(a, made, func() {
				_, _ = fmt.Fprintf(a.errOut, "The token %s (%s) is shown only now:\n", made.Name, made.Holder)
				a.printf("%s\n", made.Secret)
			})
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&person, "person", false, "a person holds it, and may approve")
	flags.Bool("agent", true, "an agent holds it, which is the default")
	cmd.MarkFlagsMutuallyExclusive("person", "agent")
	flags.StringSliceVar(&token.Devices, "devices", nil, "it sees only these devices")
	flags.StringSliceVar(&token.Areas, "areas", nil, "it sees only these areas")
	flags.BoolVar(&token.ReadOnly, "read-only", false, "it may not write")
	flags.StringVar((*string)(&token.Risk), "risk", "", "the highest risk it may start: reversible or irreversible")
	flags.StringSliceVar(&token.Also, "also", nil, "irreversible devices that it may start all the same")
	flags.BoolVar(&token.AskBeyond, "ask-beyond", false, "a start beyond its risk asks a person, and is not denied")
	flags.StringVar((*string)(&token.Mode), "mode", "", "plan, ask, auto or unattended")
	flags.TextVar(&lasts, "expires", devices.Duration(0), "the `duration` that it lasts, like 48h; 0s is for ever")
	return cmd
}
