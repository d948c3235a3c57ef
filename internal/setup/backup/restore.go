package backup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/store/journal"
)

// Target is where a backup is put back.
type Target struct {
	// Config is the config's path. There need be none yet.
	Config string
	// Service is the user of a packaged install. Without one, files get the owner of their place.
	Service *Owner
	// DryRun checks the backup and its places, and changes nothing.
	DryRun bool

	beforeRename func() error
}

// Report says what a restore did, or would do.
type Report struct {
	// Made and Version are zero for a backup of the journal alone.
	Made    time.Time `json:"made,omitzero"`
	Version string    `json:"version,omitempty"`
	DataDir string    `json:"data_dir"`
	// Restored are the paths that were written. Left are those outside the config's directory that were there already.
	Restored []string `json:"restored"`
	Left     []string `json:"left,omitempty"`
	// Kept are the directories that hold what was replaced.
	Kept []string `json:"kept,omitempty"`
}

// Restore puts a backup back. It fails with journal.ErrInUse while a gateway runs.
func Restore(ctx context.Context, path string, target Target) (report Report, err error) {
	if target.Config, err = filepath.Abs(target.Config); err != nil {
		return report, err
	}
	if info, err := os.Stat(target.Config); err == nil && info.IsDir() {
		return report, unchanged(devices.Errorf(devices.ErrInvalid, "%s is a directory; name the config's file, like %s",
			target.Config, filepath.Join(target.Config, "gateway.yaml")))
	}
	scratch, err := os.MkdirTemp("", "readback-restore-")
	if err != nil {
		return report, err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // the system clears it away otherwise
	c, err := read(ctx, path, scratch)
	if err != nil {
		return report, unchanged(err)
	}
	p, err := newPlan(c, target)
	if err != nil {
		return report, unchanged(err)
	}
	report = Report{Made: c.Made, Version: c.Version, DataDir: p.cfg.DataDir, Restored: p.written(), Left: p.left}
	if target.DryRun {
		return report, nil
	}
	s := &swap{asideName: p.freeAsideName(), beforeRename: target.beforeRename}
	err = p.carryOut(s, c.journalPath)
	report.Kept = s.asides
	return report, err
}

func unchanged(err error) error { return fmt.Errorf("%w\nNothing was changed", err) }

func (p *plan) journalItem(name string) item {
	return item{path: filepath.Join(p.cfg.DataDir, name), root: p.cfg.DataDir, owner: p.dataOwner}
}

func (p *plan) written() []string {
	paths := []string{p.journalItem(journal.FileName).path}
	for _, it := range p.items {
		if len(it.files) > 0 {
			paths = append(paths, it.path)
		}
	}
	return paths
}

func (p *plan) freeAsideName() string {
	first := asidePrefix + time.Now().Format(timeInName)
	name := first
	for n := 2; exists(filepath.Join(p.cfg.DataDir, name)) || exists(filepath.Join(p.cfg.Dir, name)); n++ {
		name = fmt.Sprint(first, "-", n)
	}
	return name
}

func (p *plan) carryOut(s *swap, journalCopy string) error {
	if err := p.inheritShutoffs(journalCopy); err != nil {
		return unchanged(err)
	}
	if err := makeDir(p.cfg.DataDir, 0o750, p.dataOwner); err != nil {
		return unchanged(err)
	}
	lock, err := journal.Lock(p.cfg.DataDir)
	if err != nil {
		return unchanged(err)
	}
	defer func() { _ = lock.Close() }() // it was only locked
	if err = p.stage(s, journalCopy); err == nil {
		err = p.replace(s)
	}
	if err == nil {
		return nil
	}
	if failure := s.rollBack(); failure != nil {
		return fmt.Errorf("%w; undoing the restore failed too (%w), so run it again; what it had replaced is in %s", err, failure, strings.Join(s.asides, " and "))
	}
	return unchanged(err)
}

// inheritShutoffs asks the journal that is replaced, and that of the present config if its data lies elsewhere.
func (p *plan) inheritShutoffs(journalCopy string) error {
	configs := []*config.Config{p.cfg}
	if present, err := config.Locate(p.cfg.Path); err == nil && present.DataDir == p.cfg.DataDir {
		configs[0] = present // it says how much history that journal keeps
	} else if err == nil {
		configs = []*config.Config{present, p.cfg}
	}
	for _, cfg := range configs {
		owed, err := owedShutoffs(cfg)
		if err == nil {
			err = journal.MarkRestored(journalCopy, owed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) stage(s *swap, journalCopy string) error {
	if err := s.stageCopy(p.journalItem(journal.FileName), journalCopy); err != nil {
		return err
	}
	for _, it := range p.items {
		if err := s.stage(it); err != nil {
			return err
		}
	}
	return nil
}

// replace changes the journal first, so that a gateway which starts after an interruption denies starts.
// The old journal's side files must not meet the new one. Its marker goes last: without that, a
// journal that is missing would pass for a first start.
func (p *plan) replace(s *swap) error {
	entries, err := os.ReadDir(p.cfg.DataDir)
	if err != nil {
		return err
	}
	var items []item
	for _, entry := range entries {
		if name := entry.Name(); journal.Owns(name) && name != journal.FileName && name != journal.MarkerName {
			items = append(items, p.journalItem(name))
		}
	}
	items = append(items, p.journalItem(journal.FileName), p.journalItem(journal.MarkerName))
	for _, it := range slices.Concat(items, p.items) {
		if err := s.replace(it); err != nil {
			return fmt.Errorf("replacing %s: %w", it.path, err)
		}
	}
	return nil
}
