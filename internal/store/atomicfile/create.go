package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Create makes a new file that only its owner reads. The file appears whole or not at all, and replaces none.
func Create(path string, fill func(io.Writer) error) error {
	if err := mustBeFree(path); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return &fs.PathError{Op: "create", Path: path, Err: errors.Unwrap(err)} // the temporary name would mean nothing
	}
	if err = errors.Join(fill(temp), temp.Sync(), temp.Close()); err == nil {
		err = renameNew(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return SyncDir(filepath.Dir(path))
}

func renameNew(from, to string) error {
	if os.Link(from, to) == nil {
		return os.Remove(from)
	}
	// The name is taken, or the disk has no links, like most USB sticks.
	if err := mustBeFree(to); err != nil {
		return err
	}
	return os.Rename(from, to)
}

func mustBeFree(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return &fs.PathError{Op: "create", Path: path, Err: fs.ErrExist}
	}
	return nil
}

// SyncDir makes the names in a directory outlast a power cut.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
