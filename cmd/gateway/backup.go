package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/front/api"
	"readback/internal/setup/backup"
	"readback/internal/store/atomicfile"
	"readback/internal/store/journal"
)

func (a *app) backupCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "backup [FILE]", Short: "Save the journal, or with --all everything that a new card needs", Args: cobra.MaximumNArgs(1),
		Long: "Save a consistent copy of the running gateway's journal. With --all it also saves the tokens, HomeKit's keys, notes,\n" +
			"routines, and the config with its env and TLS files, whether or not the gateway runs. It never overwrites a file.",
		Example: "  gateway backup --all house.tar.gz",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.backUp(cmd.Context(), strings.Join(args, ""), all)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "save all that a new card needs, secrets included")
	return cmd
}

func (a *app) backUp(ctx context.Context, path string, all bool) error {
	if !all {
		path = cmp.Or(path, backup.DefaultName(".db"))
		err := atomicfile.Create(path, func(to io.Writer) error { return a.download(ctx, "/v1/backup", to) })
		return a.done("Saved "+path+"\nIt holds only the journal. For all that a new card needs, add --all.")(api.OK{OK: true}, err)
	}
	path = cmp.Or(path, backup.DefaultName(".tar.gz"))
	if err := atomicfile.Create(path, func(to io.Writer) error { return a.writeWholeBackup(ctx, to) }); err != nil {
		return err
	}
	return show(a, struct {
		OK           bool   `json:"ok"`
		File         string `json:"file"`
		HoldsSecrets bool   `json:"holds_secrets"`
	}{true, path, true}, func() {
		a.printf("Saved %s\nIt holds secrets: tokens, passwords and keys. Keep it private, and off this card.\n", path)
	})
}

func (a *app) download(ctx context.Context, route string, to io.Writer) error {
	c, err := a.client()
	if err != nil {
		return err
	}
	return a.explainRefusal(c, c.Download(ctx, route, to))
}

// writeWholeBackup leaves the work to a gateway that runs, since only its user can read all of its files.
func (a *app) writeWholeBackup(ctx context.Context, to io.Writer) error {
	a.adoptServiceEnv()
	cfg, err := config.Locate(a.findConfig())
	if err == nil && cmp.Or(a.url, os.Getenv("READBACK_URL")) == "" {
		if err := backup.WriteStopped(ctx, cfg, versionString(), to); !errors.Is(err, journal.ErrInUse) {
			return err
		}
	}
	return a.download(ctx, "/v1/backup/all", to)
}

func (a *app) restoreCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use: "restore FILE", Short: "Put a backup back, while the gateway is stopped", Args: cobra.ExactArgs(1),
		Long: "Put a backup back. It checks the file first, refuses while a gateway runs, and keeps what it replaces.\n" +
			"Afterwards, starts are denied until a person resumes.",
		RunE: func(cmd *cobra.Command, args []string) error { return a.restore(cmd.Context(), args[0], dryRun) },
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "check the file, and say what would be written")
	return cmd
}

func (a *app) restore(ctx context.Context, path string, dryRun bool) error {
	target := backup.Target{Config: a.findConfig(), DryRun: dryRun}
	target.Service = serviceOwner(target.Config)
	if target.Service != nil && os.Geteuid() != 0 && !dryRun {
		return devices.Errorf(devices.ErrInvalid, "on a packaged install only root can restore; use sudo")
	}
	report, err := backup.Restore(ctx, path, target)
	switch {
	case errors.Is(err, journal.ErrInUse):
		return errors.New("a gateway is running, so nothing was changed; stop it first, on a packaged install with: sudo systemctl stop readback")
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w; use sudo", err)
	case err != nil:
		return err
	}
	if target.Service != nil && !strings.HasPrefix(report.DataDir+"/", serviceDataDir+"/") {
		a.warn("the service may not write " + report.DataDir + " unless you add that to ReadWritePaths= with: sudo systemctl edit readback")
	}
	if !dryRun {
		if _, err := a.loadConfig(config.Options{}); err != nil {
			a.warn("the gateway will not start until its config is corrected:\n" + err.Error())
		}
	}
	return show(a, report, func() { a.printRestored(filepath.Base(path), report, target) })
}

func (a *app) printRestored(name string, report backup.Report, target backup.Target) {
	what := "the journal alone"
	if !report.Made.IsZero() {
		what = "made at " + clockTime(report.Made)
	}
	if target.DryRun {
		a.printf("%s (%s) is sound. A restore would write:\n", name, what)
	} else {
		a.printf("Restored %s (%s):\n", name, what)
	}
	a.printf("  %s\n", strings.Join(report.Restored, "\n  "))
	for _, path := range report.Left {
		a.printf("%s exists outside the config's directory, so it stays as it is.\n", path)
	}
	if target.DryRun {
		return
	}
	if len(report.Kept) > 0 {
		a.printf("What was there is kept in %s.\n", strings.Join(report.Kept, " and "))
	}
	start := "gateway serve"
	if target.Service != nil {
		start = "sudo systemctl start readback"
	}
	a.printf("\nThe backup knows nothing of later starts, holds or revoked tokens, so starts are denied until you resume:\n")
	a.printf("  %s\n  gateway status\n  gateway resume\n", start)
}
