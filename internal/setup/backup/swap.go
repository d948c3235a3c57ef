package backup

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"readback/internal/store/atomicfile"
)

// swap puts new files in the place of old ones, and deletes none of those. All that takes room on
// the disk is staged first, so the change itself is a few renames, which are undone if one fails.
type swap struct {
	// asideName is that of the directories in which the old files are kept.
	asideName string
	// beforeRename lets a test fail the disk, or cut the power.
	beforeRename func() error

	staged, asides []string
	undo           []func() error
}

// stagedPath lies beside the path, since a rename cannot leave its disk.
func stagedPath(path string) string {
	return filepath.Join(filepath.Dir(path), ".restoring-"+filepath.Base(path))
}

// beginStaging clears away what an interrupted restore has left.
func (s *swap) beginStaging(it item) (string, error) {
	staged := stagedPath(it.path)
	s.staged = append(s.staged, staged)
	return staged, os.RemoveAll(staged)
}

func (s *swap) stage(it item) error {
	staged, err := s.beginStaging(it)
	dirMode := fs.FileMode(0o700)
	if slices.ContainsFunc(it.files, func(f file) bool { return f.mode&0o040 != 0 }) {
		dirMode = 0o750
	}
	for _, f := range it.files {
		path := filepath.Join(staged, f.name)
		if err == nil {
			err = makeDir(filepath.Dir(path), dirMode, it.owner)
		}
		if err == nil {
			err = writeNew(path, bytes.NewReader(f.data), f.mode, it.owner)
		}
	}
	return err
}

func (s *swap) stageCopy(it item, from string) error {
	staged, err := s.beginStaging(it)
	if err != nil {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	return errors.Join(writeNew(staged, source, 0o600, it.owner), source.Close())
}

func writeNew(path string, content io.Reader, mode fs.FileMode, owner Owner) error {
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, owner.take(path), out.Chmod(mode), out.Sync(), out.Close(), atomicfile.SyncDir(filepath.Dir(path)))
}

// makeDir makes a directory and those above it, and leaves alone those that exist.
func makeDir(path string, mode fs.FileMode, owner Owner) error {
	if exists(path) {
		return nil
	}
	if err := makeDir(filepath.Dir(path), mode, owner); err != nil {
		return err
	}
	if err := os.Mkdir(path, mode); err != nil {
		return err
	}
	return errors.Join(owner.take(path), os.Chmod(path, mode), atomicfile.SyncDir(filepath.Dir(path)))
}

// replace keeps what is at an item's path, and puts there what was staged, if anything.
func (s *swap) replace(it item) error {
	staged := stagedPath(it.path)
	isStaged := slices.Contains(s.staged, staged) && exists(staged)
	if exists(it.path) {
		aside, err := s.asidePath(it)
		if err != nil {
			return err
		}
		// By way of a second link, a file's name is never missing.
		if isStaged && isFile(staged) && os.Link(it.path, aside) == nil {
			s.undo = append(s.undo, func() error { return putBack(aside, it.path) })
			if err := atomicfile.SyncDir(filepath.Dir(aside)); err != nil {
				return err
			}
			return s.rename(staged, it.path)
		}
		if err := s.move(it.path, aside); err != nil {
			return err
		}
	}
	if !isStaged {
		return nil
	}
	return s.move(staged, it.path)
}

// putBack allows for both names being links to one file, which a rename leaves as they are.
func putBack(aside, path string) error {
	if err := os.Rename(aside, path); err != nil {
		return err
	}
	return os.RemoveAll(aside)
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

func (s *swap) asidePath(it item) (string, error) {
	dir := filepath.Join(it.root, s.asideName)
	if !slices.Contains(s.asides, dir) {
		s.asides = append(s.asides, dir)
	}
	inner, _ := within(it.root, it.path) // nothing outside is ever replaced
	aside := filepath.Join(dir, inner)
	return aside, makeDir(filepath.Dir(aside), 0o700, it.owner)
}

func (s *swap) move(from, to string) error {
	s.undo = append(s.undo, func() error {
		if exists(from) {
			return nil // it did not move
		}
		return os.Rename(to, from)
	})
	return s.rename(from, to)
}

// rename syncs each step, so that a power cut keeps their order.
func (s *swap) rename(from, to string) error {
	if s.beforeRename != nil {
		if err := s.beforeRename(); err != nil {
			return err
		}
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return errors.Join(atomicfile.SyncDir(filepath.Dir(to)), atomicfile.SyncDir(filepath.Dir(from)))
}

// rollBack puts every old file back, and removes the new ones.
func (s *swap) rollBack() error {
	for _, undo := range slices.Backward(s.undo) {
		if err := undo(); err != nil {
			return err
		}
	}
	var errs []error
	for _, path := range s.staged {
		errs = append(errs, os.RemoveAll(path))
	}
	for _, dir := range s.asides {
		_ = os.Remove(dir) // only an empty one goes
	}
	return errors.Join(errs...)
}
