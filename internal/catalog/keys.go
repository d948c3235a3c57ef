package catalog

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"readback/internal/store/atomicfile"
)

// keyPrefix begins a key's name. A wiring holds only that name, since it is stored and shown.
const keyPrefix = "sha256-"

// keysFile has the keys that an owed shut-off may need after its device has left the config.
const keysFile = "keys.json"

// Keys has encryption keys, in base64, by their names.
type Keys map[string]string

// KeyName names a key without giving it away.
func KeyName(key []byte) string { return fmt.Sprintf("%s%.8x", keyPrefix, sha256.Sum256(key)) }

// Collect adds the key that a described section was given, if it was given one.
func (k Keys) Collect(wiring Wiring) {
	if w, ok := wiring.(*espHomeWiring); ok && w.secret != "" {
		k[w.Key] = w.secret
	}
}

// Of returns the keys that an encoded section names.
func (k Keys) Of(encoded string) Keys {
	if c, ok := ESPHome(encoded); ok && k[c.Key] != "" {
		return Keys{c.Key: k[c.Key]}
	}
	return nil
}

type keyRing struct {
	mu   sync.Mutex
	keys Keys
}

// UseKeys lets drivers use these keys, besides those that they could before.
func (env *Env) UseKeys(keys Keys) {
	env.ring.mu.Lock()
	defer env.ring.mu.Unlock()
	if env.ring.keys == nil {
		env.ring.keys = Keys{}
	}
	maps.Copy(env.ring.keys, keys)
}

func (env *Env) key(name string) (string, error) {
	env.ring.mu.Lock()
	key := env.ring.keys[name]
	env.ring.mu.Unlock()
	if key == "" {
		key = env.savedKeys()[name]
	}
	if key == "" {
		return "", fmt.Errorf("no entry has the key that %s stands for; write the key itself", name)
	}
	return key, nil
}

func (env *Env) savedKeys() Keys {
	saved := Keys{}
	if data, err := os.ReadFile(filepath.Join(env.DataDir, keysFile)); err == nil && json.Unmarshal(data, &saved) == nil && saved != nil {
		return saved
	}
	return Keys{} // the config's keys still work
}

// SaveKeys keeps a config's keys where only the gateway's user can read them.
// Earlier ones stay while something may be owed to a device that the config no longer has.
func (env *Env) SaveKeys(keys Keys, keepEarlier bool) error {
	if env.Sim != nil {
		return nil
	}
	all, path := Keys{}, filepath.Join(env.DataDir, keysFile)
	if keepEarlier {
		all = env.savedKeys()
	}
	maps.Copy(all, keys)
	old, readErr := os.ReadFile(path)
	data, err := json.Marshal(all)
	switch {
	case len(all) == 0 && errors.Is(readErr, os.ErrNotExist):
		return nil
	case len(all) == 0:
		return os.Remove(path)
	case err != nil || bytes.Equal(old, data):
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}
