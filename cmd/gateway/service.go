package main

import (
	"errors"
	"os/user"
	"path/filepath"
	"strconv"

	"readback/internal/setup/backup"
)

// These are the package's, as in packaging/readback.service.
const (
	serviceName    = "readback"
	serviceDataDir = "/var/lib/readback"
)

// serviceOwner is the service's user and group if a config is that of a packaged install, and otherwise nil.
func serviceOwner(configPath string) *backup.Owner {
	if path, _ := filepath.Abs(configPath); path != installedConfig {
		return nil
	}
	account, err := user.Lookup(serviceName)
	if err != nil {
		return nil
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	if errors.Join(uidErr, gidErr) != nil {
		return nil
	}
	return &backup.Owner{UID: uid, GID: gid}
}
