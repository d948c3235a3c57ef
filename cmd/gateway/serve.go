package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"readback/internal/config"
	"readback/internal/config/yamlfile"
	"readback/internal/daemon"
	"readback/internal/logqueue"
)

func (a *app) serveCommands() []*cobra.Command {
	var simulate bool
	var level slog.Level
	configFromArgs := func(_ *cobra.Command, args []string) {
		if len(args) == 1 {
			a.configPath = args[0]
		}
	}
	serve := &cobra.Command{
		Use: "serve [FILE]", Short: "Run the gateway", Args: cobra.MaximumNArgs(1), PreRun: configFromArgs,
		Long: "Run the gateway. SIGHUP reloads the config, and SIGTERM shuts what runs under a time limit and exits.",
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), simulate, level) },
	}
	serve.Flags().BoolVar(&simulate, "simulate", false, "replace every device by its simulator, on a private broker and data directory")
	serve.Flags().TextVar(&level, "log-level", slog.LevelInfo, "the lowest `level` that is logged: debug, info, warn or error")
	check := &cobra.Command{
		Use: "check [FILE]", Short: "Report every mistake in a config", Args: cobra.MaximumNArgs(1), PreRun: configFromArgs,
		RunE: func(*cobra.Command, []string) error { return a.check(simulate) },
	}
	check.Flags().BoolVar(&simulate, "simulate", false, "check as for a simulation, in which environment variables may be unset")
	return []*cobra.Command{serve, check}
}

func (a *app) logger(level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if a.json {
		return logqueue.Wrap(slog.New(slog.NewJSONHandler(a.errOut, options)))
	}
	return logqueue.Wrap(slog.New(slog.NewTextHandler(a.errOut, options)))
}

// lastLinesWait is how long an exit waits for a log that is blocked.
const lastLinesWait = time.Second

func envToken() string { return strings.TrimSpace(os.Getenv("READBACK_TOKEN")) }

// firstReadTakes is about what each device adds to the first round of reads.
const firstReadTakes = 300 * time.Microsecond

func (a *app) serve(ctx context.Context, simulate bool, level slog.Level) (err error) {
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	defer signal.Stop(reload)
	// A log reader that has gone must not take the shut-offs with it.
	signal.Ignore(syscall.SIGPIPE)
	cfg, err := a.loadConfig(config.Options{Simulated: simulate})
	if err != nil {
		return err
	}
	log := a.logger(level)
	defer logqueue.Flush(log, lastLinesWait)
	d, err := daemon.Start(daemon.Options{Config: cfg, Simulate: simulate, OwnerToken: envToken(), Version: versionString(), Log: log})
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%w; end the demo or gateway that has this port, or choose another in %s", err, cfg.Path)
	} else if err != nil {
		return err
	}
	defer func() {
		d.Stop()
		err = d.Unfinished()
	}()
	log.Info("ready", "url", d.URL, "broker", d.BrokerURL, "devices", len(cfg.House.Units), "version", versionString())
	if simulate {
		a.printf("Simulating %s. Nothing real is touched.\n", cfg.CountDevices())
		a.printAccess(d)
	}
	settled := time.After(time.Second + time.Duration(len(cfg.House.Units))*firstReadTakes)
	for {
		select {
		case <-settled:
			debug.FreeOSMemory() // the garbage of reading the config and every device
		case <-ctx.Done():
			log.Info("shutting down")
			return nil
		case <-reload:
			if err := d.Reload(); err != nil {
				log.Error("the new config was refused, and the old one stays", "error", err)
			} else {
				log.Info("the config was reloaded")
			}
		}
	}
}

// printAccess tells how to reach a simulation. Its own token opens nothing real; one from the environment may.
func (a *app) printAccess(d *daemon.Daemon) {
	a.printf("  MQTT broker: %s\n  export READBACK_URL=%s", d.BrokerURL, d.URL)
	if envToken() == "" {
		a.printf(" READBACK_TOKEN=%s", d.Hub.OwnerToken)
	}
	a.printf("\n")
}

func (a *app) check(simulate bool) error {
	report := struct {
		OK       bool              `json:"ok"`
		Devices  int               `json:"devices"`
		Problems yamlfile.Problems `json:"problems"`
	}{Problems: yamlfile.Problems{}}
	cfg, err := a.loadConfig(config.Options{Simulated: simulate})
	if err != nil {
		if a.json && errors.As(err, &report.Problems) {
			return errors.Join(show(a, report, nil), exitInvalid)
		}
		return err
	}
	report.OK, report.Devices = true, len(cfg.House.Units)
	return show(a, report, func() { a.printf("%s is fine: %s.\n", cfg.Path, cfg.CountDevices()) })
}
