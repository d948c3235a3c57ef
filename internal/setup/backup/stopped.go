package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"readback/internal/clock"
	"readback/internal/config"
	"readback/internal/hub"
	"readback/internal/store/journal"
)

// WriteStopped sends a whole backup of a gateway that is not running. It fails with journal.ErrInUse if that runs.
func WriteStopped(ctx context.Context, cfg *config.Config, version string, to io.Writer) error {
	err := withJournal(cfg, func(j *journal.Journal) error { return Source{cfg, j, version}.Write(ctx, to) })
	if errors.Is(err, errNoJournal) {
		return fmt.Errorf("%w, so there is nothing to back up", err)
	}
	return err
}

var errNoJournal = errors.New("there is no sound journal")

// withJournal opens a stopped gateway's journal. Opening would set a damaged one aside and begin anew, so it looks first.
func withJournal(cfg *config.Config, use func(*journal.Journal) error) error {
	if err := mustBeStopped(cfg.DataDir); err != nil {
		return err
	}
	path := filepath.Join(cfg.DataDir, journal.FileName)
	if err := unix.Access(path, unix.R_OK|unix.W_OK); errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s: %w; use sudo", path, err)
	} else if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w in %s", errNoJournal, cfg.DataDir)
	}
	if err := journal.Check(path); err != nil {
		return fmt.Errorf("%w in %s (%w)", errNoJournal, cfg.DataDir, err)
	}
	j, err := hub.OpenJournal(cfg, clock.System{}, journal.Options{})
	if err != nil {
		return err
	}
	err = use(j)
	_ = j.Close() // on a worn card it cannot be written, and a backup is wanted most
	return errors.Join(err, ownerOf(path).takeJournal(cfg.DataDir))
}

func mustBeStopped(dataDir string) error {
	if !exists(dataDir) {
		return nil
	}
	lock, err := journal.Lock(dataDir)
	if err != nil {
		return err
	}
	return lock.Close()
}

// takeJournal hands over the files that opening the journal has made.
func (o Owner) takeJournal(dataDir string) error {
	entries, err := os.ReadDir(dataDir)
	for _, entry := range entries {
		if path := filepath.Join(dataDir, entry.Name()); journal.Owns(entry.Name()) && ownerOf(path) != o {
			err = errors.Join(err, o.take(path))
		}
	}
	return err
}
