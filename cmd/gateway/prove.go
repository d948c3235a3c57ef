package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"readback/internal/client"
	"readback/internal/hub"
	"readback/internal/setup/prove"
)

func (a *app) proveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "prove ID", Short: "Move a device step by step, and compare what the gateway says with what you see",
		Long: "Move a device step by step, inside its limits, and compare what the gateway says with what you see.\n" +
			"It asks before each move. The questions go to standard error, and the report to standard output.",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeDevice,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			// A terminal that closes must not keep the device from being put back.
			ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
			defer stop()
			signal.Ignore(syscall.SIGPIPE)
			proof, err := prove.Run(ctx, c, args[0], &owner{a, bufio.NewScanner(a.in)})
			if proof.Device == "" {
				return withSuggestion(ctx, c, err, args, "")
			}
			if err == nil && !proof.Passed {
				err = exitFailed
			}
			return cmp.Or(show(a, proof, func() { a.printProof(proof) }), err)
		}),
	}
}

func (a *app) printProof(proof hub.Proof) {
	verdict := "is NOT proved"
	if proof.Passed {
		verdict = "is proved"
	}
	a.printf("\n%s %s. It is a %s on the driver %s, under gateway %s.\n", proof.Device, verdict, proof.Kind, proof.Driver, versionString())
	for _, check := range proof.Checks {
		a.printf("  %-8s %s: %s\n", check.Result, check.Name, check.Detail)
		if check.Change != "" {
			a.printf("           change in its entry:  %s\n", check.Change)
		}
	}
}

// owner is the person at the terminal.
type owner struct {
	app   *app
	lines *bufio.Scanner
}

// maxMistakes keeps a script that answers something else from going round for ever.
const maxMistakes = 3

func (o *owner) Tell(text string) { _, _ = fmt.Fprintln(o.app.errOut, plainLines(text)) }

func (o *owner) Ask(ctx context.Context, question string, choices ...string) (string, error) {
	for range maxMistakes {
		_, _ = fmt.Fprintf(o.app.errOut, "%s [%s] ", plainLines(question), strings.Join(choices, "/"))
		typed, err := o.readLine(ctx)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(choices, func(choice string) bool { return typed != "" && strings.HasPrefix(choice, typed) }); i >= 0 {
			return choices[i], nil
		}
	}
	return "", errors.New("no answer was one of the choices")
}

func (o *owner) readLine(ctx context.Context) (string, error) {
	read := make(chan bool, 1)
	go func() { read <- o.lines.Scan() }()
	select {
	case ok := <-read:
		if !ok {
			return "", errors.New("the input ended")
		}
		return strings.ToLower(strings.TrimSpace(o.lines.Text())), nil
	case <-ctx.Done():
		return "", errors.New("you interrupted it")
	}
}
