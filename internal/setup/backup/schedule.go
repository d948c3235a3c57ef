package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"readback/internal/config"
	"readback/internal/store/atomicfile"
	"readback/internal/store/journal"
)

const (
	scheduledPrefix = filePrefix + "auto-"
	retryAfter      = time.Hour
	// spareRoom stays free on the journal's disk, since starts are denied once that is full.
	spareRoom = 50 << 20
)

// A scheduled backup has a number, since a Pi's clock cannot be relied on to tell the newest.
var scheduledName = regexp.MustCompile(`^` + scheduledPrefix + `(\d{6,18})-(\d{8}-\d{6})Z\.tar\.gz$`)

// Scheduled is a backup that the gateway made by itself.
type Scheduled struct {
	Path   string
	Made   time.Time
	number int64
}

// List returns a directory's scheduled backups, the newest first. One that does not exist has none.
func List(dir string) (found []Scheduled, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if parts := scheduledName.FindStringSubmatch(entry.Name()); parts != nil {
			number, _ := strconv.ParseInt(parts[1], 10, 64) // it has only digits
			made, _ := time.Parse(timeInName, parts[2])     // an impossible date counts as long ago
			found = append(found, Scheduled{filepath.Join(dir, entry.Name()), made, number})
		}
	}
	slices.SortFunc(found, func(a, b Scheduled) int { return cmp.Compare(b.number, a.number) })
	return found, err
}

// Schedule makes the backups that a config's backup section asks for.
type Schedule struct {
	// section is what the times below belong to.
	section config.Backup
	// made is when the last backup was made, failed when the last try failed, and told when that was last reported.
	made, failed, told time.Time
}

// Tick makes a backup if one is due, and returns its path. A failure is tried again each hour,
// and returned once for each backup that is missed.
func (s *Schedule) Tick(ctx context.Context, source Source, now time.Time) (path string, err error) {
	section := source.Config.Backup
	if section == nil {
		return "", nil
	}
	if *section != s.section {
		*s = Schedule{section: *section}
		if found, _ := List(source.Config.BackupDir()); len(found) > 0 { // saving reports a directory that cannot be read
			s.made = found[0].Made
		}
	}
	// A clock that has jumped back must not put off the next one.
	isRecent := func(t time.Time, span time.Duration) bool { return now.Sub(t).Abs() < span }
	if isRecent(s.made, section.Every.Std()) || isRecent(s.failed, retryAfter) {
		return "", nil
	}
	if path, err = saveScheduled(ctx, source, now); err == nil {
		*s = Schedule{section: *section, made: now}
		return path, nil
	}
	if s.failed = now; ctx.Err() != nil || isRecent(s.told, section.Every.Std()) {
		return "", nil
	}
	if s.told = now; errors.Is(err, syscall.EROFS) {
		err = fmt.Errorf("%w; the service may write outside its data_dir only where ReadWritePaths= lets it", err)
	}
	return "", err
}

// saveScheduled removes older backups only once the new one is whole.
func saveScheduled(ctx context.Context, source Source, now time.Time) (string, error) {
	cfg := source.Config
	dir := cfg.BackupDir()
	// Its parent is not made: that may be a stick which is not mounted.
	if err := os.Mkdir(dir, 0o750); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	earlier, err := List(dir)
	if err = cmp.Or(err, removeUnfinished(dir), mustLeaveRoom(cfg)); err != nil {
		return "", err
	}
	number := int64(1)
	if len(earlier) > 0 {
		number += earlier[0].number
	}
	path := filepath.Join(dir, fmt.Sprintf("%s%06d-%sZ.tar.gz", scheduledPrefix, number, now.UTC().Format(timeInName)))
	if err := atomicfile.Create(path, func(to io.Writer) error { return source.Write(ctx, to) }); err != nil {
		return "", err
	}
	for _, old := range earlier[min(len(earlier), cfg.Backup.Keep-1):] {
		err = errors.Join(err, os.Remove(old.Path))
	}
	return path, err
}

// removeUnfinished clears away what a power cut has left.
func removeUnfinished(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "."+scheduledPrefix) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// mustLeaveRoom reckons with the journal's copy, and its packed form, both landing on the journal's own disk.
func mustLeaveRoom(cfg *config.Config) error {
	var disk unix.Statfs_t
	info, err := os.Stat(filepath.Join(cfg.DataDir, journal.FileName))
	if err = cmp.Or(err, unix.Statfs(cfg.DataDir, &disk)); err != nil {
		return err
	}
	free, needed := disk.Bavail*uint64(disk.Bsize), uint64(2*info.Size()+spareRoom)
	if free < needed {
		return fmt.Errorf("%s has %d MiB free, and a backup could fill that; free %d MiB more", cfg.DataDir, free>>20, (needed-free)>>20+1)
	}
	return nil
}
