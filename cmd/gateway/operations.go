package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/logqueue"
	"readback/internal/stophook"
)

func (a *app) operationCommands() []*cobra.Command {
	var dataDir string
	hook := &cobra.Command{
		Use: "stop-outputs", Short: "Stop valves, motors and pins while the gateway is not running", Args: cobra.NoArgs,
		Long: "Stop valves, motors and pins while the gateway is not running. The service runs this after every exit.\n" +
			"It leaves essential devices alone, never pulses a door, and needs neither a sound config nor the journal.",
		RunE: func(cmd *cobra.Command, _ []string) error { return a.stopOutputs(cmd.Context(), dataDir) },
	}
	hook.Flags().StringVar(&dataDir, "data-dir", "", "where to look for the list of outputs if the config does not lead to one")
	return []*cobra.Command{a.doctorCommand(), a.proveCommand(), hook}
}

// stopPlan prefers the list of the last daemon, since the config may have been edited without being taken on.
func (a *app) stopPlan(fallbackDir string) (stophook.Plan, error) {
	var dataDir string
	a.adoptServiceEnv()
	if located, err := config.Locate(a.findConfig()); err == nil {
		dataDir = located.DataDir
	}
	plan, listErr := stophook.Load(os.Getenv(stophook.RunDirVariable), dataDir, fallbackDir)
	cfg, err := a.loadConfig(config.Options{})
	switch {
	case listErr == nil && err == nil:
		return plan.SparingEssential(cfg), nil
	case listErr == nil:
		return plan, nil
	case err != nil:
		return plan, fmt.Errorf("nothing was stopped, for want of a list of outputs (%w) and of a sound config:\n%w", listErr, err)
	}
	return stophook.NewPlan(cfg), nil
}

func (a *app) stopOutputs(ctx context.Context, fallbackDir string) error {
	plan, err := a.stopPlan(fallbackDir)
	if err != nil {
		return err
	}
	// systemd tells its stop hooks how the daemon ended.
	if os.Getenv("EXIT_CODE") == "exited" && os.Getenv("EXIT_STATUS") == "0" {
		plan = plan.AfterCleanExit()
	}
	log := a.logger(slog.LevelWarn)
	results, err := plan.Run(ctx, log)
	logqueue.Flush(log, lastLinesWait)
	if errors.Is(err, stophook.ErrDaemonAlive) {
		a.printError(err)
		return exitDenied
	}
	receipts := make([]devices.Receipt, len(results))
	for i, r := range results {
		receipts[i].Outcome = r.Outcome
	}
	return cmp.Or(err, list(a, results, "There is nothing to stop.", []string{"DEVICE", "OUTCOME", ""},
		func(r stophook.Result) []string { return []string{r.Device, string(r.Outcome), r.Detail} },
	), exitFor(devices.Worst(receipts)))
}
