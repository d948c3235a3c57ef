// Package backup saves all that a new card needs in one file, and puts it back.
//
// The file is a tar.gz. Released forms must stay readable:
//
//	readback-backup.json  the manifest, which comes first
//	gateway.yaml          the config, whatever its name was
//	config/…              what lay in the config's directory: env, TLS files, routines, orders and skills
//	outside/…             TLS files and routines that the config names elsewhere, by their whole path
//	data/…                the data directory, without the journal's files
//	journal.db            a consistent copy of the journal
package backup

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"readback/internal/config"
)

const (
	format = 1

	manifestName = "readback-backup.json"
	configName   = "gateway.yaml"
	configPart   = "config/"
	outsidePart  = "outside/"
	dataPart     = "data/"

	// maxFiles and maxBytes bound all but the journal, since that is held in memory.
	maxFiles = 20_000
	maxBytes = 64 << 20

	// asidePrefix begins the directories in which a restore keeps what it has replaced.
	asidePrefix = "before-restore-"
	// filePrefix begins the names that backups get unless a person chooses one.
	filePrefix = "readback-"
	timeInName = "20060102-150405"
)

type manifest struct {
	Format  int       `json:"format"`
	Version string    `json:"version"`
	Made    time.Time `json:"made"`
	// Files counts the entries that follow.
	Files int `json:"files"`
}

// file is one entry of a backup.
type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// DefaultName is the name of a backup that is made now.
func DefaultName(ending string) string { return filePrefix + time.Now().Format(timeInName) + ending }

// companions are the files and directories that go with a config. Some need not exist.
func companions(cfg *config.Config) []string {
	paths := []string{config.EnvPath(cfg.Path)}
	for _, name := range []string{"routines", "orders", "skills"} {
		paths = append(paths, filepath.Join(cmp.Or(cfg.Resolve(cfg.AutomationDir), cfg.Dir), name))
	}
	paths = append(paths, tlsFiles(cfg)...)
	slices.Sort(paths)
	return slices.Compact(paths)
}

func tlsFiles(cfg *config.Config) (paths []string) {
	for _, path := range []string{cfg.HTTP.TLS.Cert, cfg.HTTP.TLS.Key, cfg.MQTT.TLS.CA, cfg.MQTT.TLS.Cert, cfg.MQTT.TLS.Key} {
		if path != "" {
			paths = append(paths, filepath.Clean(cfg.Resolve(path)))
		}
	}
	return paths
}

// entryName is what a backup calls a companion of the config.
func entryName(cfg *config.Config, path string) string {
	if inner, ok := within(cfg.Dir, path); ok {
		return configPart + inner
	}
	return outsidePart + strings.TrimPrefix(path, "/")
}

// within returns a path as seen from a directory, if it lies there.
func within(dir, path string) (string, bool) {
	inner, err := filepath.Rel(dir, path)
	return inner, err == nil && filepath.IsLocal(inner)
}
