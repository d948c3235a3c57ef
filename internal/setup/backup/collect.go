package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"readback/internal/config"
	"readback/internal/config/yamlfile"
	"readback/internal/stophook"
	"readback/internal/store/journal"
)

// collection is all of a backup but the journal.
type collection struct {
	files []file
	// seen and bytes count towards the bounds.
	seen, bytes int
}

// collect reads the config as it is on disk, mistakes and all, with its companions and the data directory.
func collect(configPath, dataDir string) ([]file, error) {
	configPath, err := filepath.Abs(configPath)
	if err != nil {
		return nil, err
	}
	text, err := yamlfile.ReadAll(configPath)
	if err != nil {
		return nil, err
	}
	cfg := config.LocateIn(configPath, text, os.Getenv)
	if cfg.DataDir, err = filepath.Abs(dataDir); err != nil {
		return nil, err
	}
	var c collection
	if err := c.add(configName, configPath); err != nil {
		return nil, err
	}
	for _, path := range companions(cfg) {
		info, err := os.Stat(path)
		isAbsent := errors.Is(err, fs.ErrNotExist) && !slices.Contains(tlsFiles(cfg), path)
		isOtherEnv := err == nil && info.IsDir() && path == config.EnvPath(cfg.Path)
		if isAbsent || isOtherEnv {
			continue
		}
		if err := c.add(entryName(cfg, path), path); err != nil {
			return nil, err
		}
	}
	names, err := dataNames(cfg)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := c.add(dataPart+name, filepath.Join(cfg.DataDir, name)); err != nil {
			return nil, err
		}
	}
	return c.files, nil
}

// dataNames lists what a backup takes of the data directory.
func dataNames(cfg *config.Config) (names []string, err error) {
	entries, err := os.ReadDir(cfg.DataDir)
	for _, entry := range entries {
		if isData(cfg, entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// isData reports whether a name in the data directory belongs in a backup's data. The stop hook's
// list does not, since it speaks of the gateway that last ran on this very machine.
func isData(cfg *config.Config, name string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	holds := func(path string) bool {
		_, ok := within(filepath.Join(cfg.DataDir, name), path)
		return ok
	}
	switch {
	case journal.Owns(name), slices.Contains([]string{stophook.FileName, "lost+found", "backups"}, name):
		return false
	case slices.ContainsFunc([]string{".", asidePrefix, filePrefix}, hasPrefix), strings.HasSuffix(name, ".tar.gz"):
		return false
	}
	return !slices.ContainsFunc(append(companions(cfg), cfg.Path, cfg.BackupDir()), holds)
}

// add takes a file, or a directory with all in it. It follows links, as the gateway does.
func (c *collection) add(name, path string) error {
	if c.seen++; c.seen > maxFiles {
		return fmt.Errorf("a backup takes at most %d files, and %s is beyond that; move away what is not the gateway's", maxFiles, path)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return c.addDir(name, path)
	case !info.Mode().IsRegular():
		return nil
	}
	source, err := os.Open(path)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(source, int64(maxBytes-c.bytes+1)))
	if c.bytes += len(data); c.bytes > maxBytes {
		err = fmt.Errorf("besides the journal a backup takes at most %d MiB, and %s is beyond that; move away what is not the gateway's", maxBytes>>20, path)
	}
	c.files = append(c.files, file{name, info.Mode().Perm(), data})
	return errors.Join(err, source.Close())
}

func (c *collection) addDir(name, path string) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") { // an editor's, or one that is being written
			continue
		}
		// The running gateway may have removed it since.
		if err := c.add(name+"/"+entry.Name(), filepath.Join(path, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
