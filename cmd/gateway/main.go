// Command gateway is Readback: the daemon, and the command line that talks to it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// version is set by the release build.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, in io.Reader, out, errOut io.Writer) int {
	a := &app{in: in, out: out, errOut: errOut}
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.began {
		err = withUsage(cmd, err)
	}
	var silent exitCode
	if err != nil && !errors.As(err, &silent) {
		a.printError(err)
	}
	if err != nil && !a.began {
		return int(exitInvalid) // the command line itself was wrong
	}
	return int(codeOf(err))
}

// withUsage follows a mistake in the command line with the right form.
func withUsage(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%s\nusage: %s\nmore:  %s --help", strings.TrimSpace(err.Error()), usage(cmd), cmd.CommandPath())
}

func usage(cmd *cobra.Command) string {
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	switch {
	case !cmd.HasParent():
		return `gateway COMMAND, or gateway ask "SENTENCE"`
	case len(names) > 0 && cmd.Use == cmd.Name():
		return cmd.CommandPath() + " " + strings.Join(names, "|")
	}
	return cmd.UseLine()
}

// parentCommand only holds others. Without a RunE, cobra would answer a mistyped one with the help and exit code 0.
func parentCommand(name, short string) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "gateway",
		Short:         "Readback: switch things in plain language, and hear only what the devices confirm",
		Version:       versionString(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			a.began = err == nil
			return err
		},
	}
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.errOut)
	flags := root.PersistentFlags()
	flags.StringVarP(&a.configPath, "config", "c", "", "the config file (default $READBACK_CONFIG, ./gateway.yaml or "+installedConfig+")")
	flags.StringVar(&a.url, "url", "", "the running gateway (default $READBACK_URL, or from the config)")
	flags.BoolVar(&a.json, "json", false, "print JSON")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Set up and run:", slices.Concat([]*cobra.Command{a.setupCommand()}, a.serveCommands(), a.demoCommands(), a.discoverCommands(), a.operationCommands())},
		{"Use the house:", slices.Concat(a.askCommands(), a.deviceCommands(), a.historyCommands(), a.routineCommands(), a.dashboardCommands())},
		{"Safety and access:", slices.Concat(a.safetyCommands(), a.adminCommands())},
		{"Connect and test:", slices.Concat(a.mcpCommands(), a.homeKitCommands(), a.simCommands(), a.evalCommands())},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(&cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return show(a, struct {
				Version string `json:"version"`
			}{versionString()}, func() { a.printf("gateway %s\n", versionString()) })
		},
	})
	return root
}

func versionString() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func (a *app) printError(err error) {
	if a.json {
		_ = show(a, struct {
			Error string `json:"error"`
		}{err.Error()}, nil) // stderr has it too
	}
	_, _ = fmt.Fprintln(a.errOut, plainLines(err.Error()))
}
