package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/config/yamlfile"
	"readback/internal/setup/discover"
)

// addDevices writes what a scan finds into the config.
func (a *app) addDevices(ctx context.Context, flags scanFlags, ids []string) error {
	cfg, err := a.loadConfig(config.Options{})
	if err != nil {
		return err
	}
	before, err := yamlfile.ReadAll(cfg.Path)
	if err != nil {
		return err
	}
	knowConfig(&flags.options, cfg)
	found, err := a.scanBroker(ctx, flags)
	if err != nil {
		return err
	}
	if found.Devices, err = chooseDevices(found.Devices, ids); err != nil {
		return err
	}
	if len(found.Devices) == 0 {
		return show(a, found, func() { a.printf("Nothing new was found. To see what was left out, use: gateway discover\n") })
	}
	after, err := discover.Add(cfg.Path, before, found.Devices)
	if err == nil {
		err = replaceConfig(cfg.Path, before, after)
	}
	if err != nil {
		return fmt.Errorf("%s is left as it was: %w", cfg.Path, err)
	}
	return show(a, found, func() { a.printAdded(cfg.Path, found.Devices) })
}

func chooseDevices(found []discover.Device, ids []string) ([]discover.Device, error) {
	if len(ids) == 0 {
		return found, nil
	}
	for _, id := range ids {
		if !slices.ContainsFunc(found, func(d discover.Device) bool { return d.ID == id }) {
			return nil, devices.Errorf(devices.ErrInvalid, "no new device has the id %.70q, so nothing was added; for the ids, use: gateway discover", id)
		}
	}
	return slices.DeleteFunc(found, func(d discover.Device) bool { return !slices.Contains(ids, d.ID) }), nil
}

func (a *app) printAdded(path string, added []discover.Device) {
	for _, d := range added {
		a.printf("Added %s to %s.\n", d.ID, path)
		if d.Undecided {
			a.printf("  It is undecided: %s\n", d.Decide)
		}
	}
	a.printf("A running gateway takes that on when it is reloaded: sudo systemctl reload readback, or the signal HUP.\n")
}

// replaceConfig swaps a file's text in one step. The file keeps its owner and mode, and a link stays a link.
func replaceConfig(path string, before, after []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	_, err = temp.Write(after)
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && err == nil {
		err = temp.Chown(int(owner.Uid), int(owner.Gid))
	}
	err = errors.Join(err, temp.Chmod(info.Mode().Perm()), temp.Sync(), temp.Close())
	if now, _ := yamlfile.ReadAll(path); err == nil && !bytes.Equal(now, before) {
		err = errors.New("it has changed during the search; try again")
	}
	if err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}
