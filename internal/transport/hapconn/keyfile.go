package hapconn

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"readback/internal/store/atomicfile"
)

// Load reads a file that Save wrote. Only a missing one gives fs.ErrNotExist.
func Load[T any](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err == nil && json.Unmarshal(data, &value) != nil {
		err = Damaged(path) // the decoder's own message could quote a key
	}
	return value, err
}

// Damaged is the error for a file that cannot be used.
func Damaged(path string) error {
	return fmt.Errorf("%s is damaged; restore it, or delete it and pair again", path)
}

// Save replaces a file of keys so that a power cut leaves the old one or the new one. Its mode is 0600.
func Save[T any](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := atomicfile.Write(path, data, 0o600); err != nil {
		return err
	}
	parent, err := os.Open(filepath.Dir(dir)) // dir itself may be new
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}
