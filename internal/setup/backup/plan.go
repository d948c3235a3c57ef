package backup

import (
	"bytes"
	"cmp"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/stophook"
	"readback/internal/store/journal"
	"readback/internal/store/tokens"
)

// item is a file or a directory that is replaced in one step. One without files is only set aside.
type item struct {
	path string
	// root is the directory in which what it replaces is kept.
	root  string
	owner Owner
	// files are named from the item, so that of a single file is ".".
	files []file
}

// plan says where a backup's files go.
type plan struct {
	// cfg is the config that the gateway will start from, as far as it names places.
	cfg                    *config.Config
	dataOwner, configOwner Owner
	items                  []item
	// left are the paths outside that exist, and stay as they are.
	left []string
}

// newPlan takes the places from the backup's own config, and refuses any entry that this config does not call for.
func newPlan(c *contents, target Target) (*plan, error) {
	cfg, err := c.config(target.Config)
	if err != nil {
		return nil, err
	}
	p := &plan{cfg: cfg, dataOwner: ownerOf(cfg.DataDir), configOwner: ownerOf(cfg.Path)}
	if service := target.Service; service != nil {
		p.dataOwner, p.configOwner = *service, Owner{0, service.GID}
	}
	if err := p.mustBeOurDataDir(); err != nil || c.files == nil {
		return p, err
	}
	rest := slices.Clone(c.files)
	p.addData(&rest)
	for _, path := range companions(cfg) {
		if err := p.addCompanion(path, take(&rest, entryName(cfg, path))); err != nil {
			return nil, err
		}
	}
	// The config comes last, since it needs the rest.
	p.items = append(p.items, item{cfg.Path, cfg.Dir, p.configOwner, take(&rest, configName)})
	if len(rest) > 0 {
		return nil, devices.Errorf(devices.ErrInvalid, "the backup has %.200q, for which a config in %s has no place; "+
			"if the config lay elsewhere, name that path with --config", rest[0].name, cfg.Dir)
	}
	return p, p.setModes(target.Service != nil)
}

func (c *contents) config(path string) (*config.Config, error) {
	if c.files == nil {
		cfg, err := config.Locate(path)
		if err != nil {
			return nil, devices.Errorf(devices.ErrInvalid, "this backup holds only the journal, so a config must say where that goes: %s", err)
		}
		return cfg, nil
	}
	env := config.ParseEnv(string(c.text(configPart + "env")))
	return config.LocateIn(path, c.text(configName), func(name string) string { return cmp.Or(env[name], os.Getenv(name)) }), nil
}

// mustBeOurDataDir keeps a backup's data_dir from filling a directory that is somebody else's.
func (p *plan) mustBeOurDataDir() error {
	dir := p.cfg.DataDir
	has := func(name string) bool { return exists(filepath.Join(dir, name)) }
	if dir == p.cfg.Dir || slices.ContainsFunc([]string{journal.FileName, journal.MarkerName, stophook.FileName, tokens.OwnerFile}, has) {
		return nil
	}
	if names, _ := dataNames(p.cfg); len(names) > 0 { // one that cannot be read cannot be locked either
		return devices.Errorf(devices.ErrInvalid, "the data_dir %s is no gateway's, and holds other things, such as %q; move them away", dir, names[0])
	}
	return nil
}

// addData also sets aside what a gateway has come to know since, so that the result is the backup and no mixture.
func (p *plan) addData(rest *[]file) {
	names := []string{"approved", "homekit", "notes.md"}
	for _, f := range *rest {
		if inner, ok := strings.CutPrefix(f.name, dataPart); ok {
			name, _, _ := strings.Cut(inner, "/")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if isData(p.cfg, name) {
			p.items = append(p.items, item{filepath.Join(p.cfg.DataDir, name), p.cfg.DataDir, p.dataOwner, take(rest, dataPart+name)})
		}
	}
}

// addCompanion never replaces anything outside the config's directory, since another program may look after that.
func (p *plan) addCompanion(path string, files []file) error {
	isTLS := slices.Contains(tlsFiles(p.cfg), path)
	if isTLS && len(files) > 0 && !isPEM(files[0]) {
		return devices.Errorf(devices.ErrInvalid, "the backup's %s is no PEM file", path)
	}
	_, inside := within(p.cfg.Dir, path)
	isFile := isTLS || path == config.EnvPath(p.cfg.Path)
	switch {
	case len(files) == 0 && (isFile || !inside):
	case !inside && exists(path):
		p.left = append(p.left, path)
	default:
		p.items = append(p.items, item{path, p.cfg.Dir, p.configOwner, files})
	}
	return nil
}

func isPEM(f file) bool {
	block, _ := pem.Decode(bytes.TrimPrefix(f.data, []byte("\ufeff")))
	return f.name == "." && block != nil
}

// setModes lets nothing be run, and nobody outside the group read. A service reads its config by its group.
func (p *plan) setModes(forService bool) error {
	for _, it := range p.items {
		for i, f := range it.files {
			if f.name == "." && len(it.files) > 1 {
				return devices.Errorf(devices.ErrInvalid, "the backup is damaged: it has %s as a file and as a directory", it.path)
			}
			if it.files[i].mode = f.mode&0o060 | 0o600; forService && it.owner == p.configOwner {
				it.files[i].mode = 0o640
			}
		}
	}
	return nil
}

// take removes the entry of a name, or those under it, and returns them as named from there.
func take(files *[]file, name string) (taken []file) {
	*files = slices.DeleteFunc(*files, func(f file) bool {
		inner, ok := within(name, f.name)
		if ok {
			taken = append(taken, file{inner, f.mode, f.data})
		}
		return ok
	})
	return taken
}
