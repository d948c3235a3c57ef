package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"readback/devices"
)

// manifest lists an export's files, so that the next export replaces these and no others.
const manifest = ".readback-export"

// Export writes the tree into a directory that is new, empty or an earlier export.
func (t Tree) Export(dir string) (err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	earlier, err := t.claim(root)
	if err != nil {
		return err
	}
	// Until it is through, the manifest covers both exports.
	if err := writeManifest(root, append(t.Paths(), earlier...)); err != nil {
		return err
	}
	for _, path := range earlier {
		if err := root.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for path, text := range t {
		if err := errors.Join(root.MkdirAll(filepath.Dir(path), 0o700), root.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return writeManifest(root, t.Paths())
}

func writeManifest(root *os.Root, paths []string) error {
	return root.WriteFile(manifest, []byte(strings.Join(paths, "\n")+"\n"), 0o600)
}

// claim returns the files of an earlier export, or an error if this one would overwrite anything else.
func (t Tree) claim(root *os.Root) ([]string, error) {
	listed, err := root.ReadFile(manifest)
	if errors.Is(err, fs.ErrNotExist) {
		var entries []fs.DirEntry
		if entries, err = fs.ReadDir(root.FS(), "."); len(entries) > 0 {
			err = devices.Errorf(devices.ErrInvalid, "%s has other files in it; export into a new directory", root.Name())
		}
	}
	if err != nil {
		return nil, err
	}
	earlier, ours := strings.Fields(string(listed)), map[string]bool{}
	for _, path := range earlier {
		ours[path] = true
	}
	for _, path := range t.Paths() {
		if _, err := root.Lstat(path); err == nil && !ours[path] {
			return nil, devices.Errorf(devices.ErrInvalid, "%s is not from an earlier export; move it away", filepath.Join(root.Name(), path))
		}
	}
	return earlier, nil
}
