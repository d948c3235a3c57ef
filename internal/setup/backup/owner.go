package backup

import (
	"os"
	"path/filepath"
	"syscall"
)

// Owner is a file's user and group.
type Owner struct{ UID, GID int }

// ownerOf is the owner of a path, or of the nearest directory above it that exists.
func ownerOf(path string) Owner {
	info, err := os.Stat(path)
	if err != nil && filepath.Dir(path) != path {
		return ownerOf(filepath.Dir(path))
	}
	if err == nil {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			return Owner{int(stat.Uid), int(stat.Gid)}
		}
	}
	return Owner{os.Geteuid(), os.Getegid()}
}

// take gives a path to the owner. Only root can, and anyone else's files are rightly their own.
func (o Owner) take(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Lchown(path, o.UID, o.GID)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
