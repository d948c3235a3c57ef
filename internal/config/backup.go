package config

import (
	"cmp"
	"path/filepath"
	"time"

	"readback/devices"
)

const maxBackups = 1000

// Backup has the running gateway save all that a new card needs, regularly.
type Backup struct {
	Dir   string           `json:"dir"`
	Every devices.Duration `json:"every"`
	// Keep is how many of the newest stay.
	Keep int `json:"keep"`
}

// BackupDir is where scheduled backups go, or would.
func (c *Config) BackupDir() string {
	if c.Backup == nil || c.Backup.Dir == "" {
		return filepath.Join(c.DataDir, "backups")
	}
	return c.Resolve(c.Backup.Dir)
}

func (c *checker) backup() {
	b := c.cfg.Backup
	if b == nil {
		return
	}
	if b.Every = cmp.Or(b.Every, devices.Duration(24*time.Hour)); b.Every.Std() < time.Hour {
		c.Errorf(c.at("backup", "every"), "every must be at least 1h, since each backup copies the whole journal")
	}
	if b.Keep = cmp.Or(b.Keep, 5); b.Keep < 1 || b.Keep > maxBackups {
		c.Errorf(c.at("backup", "keep"), "keep must be from 1 to %d", maxBackups)
	}
}
