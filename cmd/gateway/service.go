package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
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

// service is the packaged gateway under systemd.
type service struct {
	systemctl func(ctx context.Context, args ...string) error
}

// systemService is nil if systemd does not run this machine.
func systemService() *service {
	if _, err := os.Stat("/run/systemd/system"); err != nil {
		return nil
	}
	return &service{func(ctx context.Context, args ...string) error {
		out, err := exec.CommandContext(ctx, "systemctl", append(args, serviceName)...).CombinedOutput()
		if err != nil {
			return fmt.Errorf("systemctl %s: %w: %s", args[0], err, bytes.TrimSpace(out))
		}
		return nil
	}}
}

// pause stops the service, if there is one and it runs. Resume undoes that, also after Ctrl-C.
func (s *service) pause(ctx context.Context) (resume func() error, err error) {
	if s == nil || s.systemctl(ctx, "is-active") != nil {
		return func() error { return nil }, nil
	}
	ctx = context.WithoutCancel(ctx)
	return func() error { return s.systemctl(ctx, "start") }, s.systemctl(ctx, "stop")
}

// start returns once the gateway takes writes, and has it start at each boot.
func (s *service) start(ctx context.Context) error {
	return s.systemctl(context.WithoutCancel(ctx), "enable", "--now")
}
