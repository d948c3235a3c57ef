package tokens

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// OwnerFile is where the owner's token is kept in the data directory.
const OwnerFile = "token"

// ReadOwner returns the owner's token from a data directory.
func ReadOwner(dataDir string) (string, error) {
	data, err := os.ReadFile(filepath.Join(dataDir, OwnerFile))
	secret := strings.TrimSpace(string(data))
	if err == nil && secret == "" {
		err = fs.ErrNotExist
	}
	return secret, err
}

// EnsureOwner returns the owner's token, and makes one on the first start. Even with
// an error it returns a usable secret, since a broken disk must not stop the gateway.
func EnsureOwner(dataDir string) (string, error) {
	secret, err := ReadOwner(dataDir)
	if err == nil {
		return secret, nil
	}
	secret = NewSecret()
	if !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	// The service's group may read it, so that its members need no set-up.
	file, err := os.OpenFile(filepath.Join(dataDir, OwnerFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o640)
	if err != nil {
		return secret, err
	}
	_, err = file.WriteString(secret + "\n")
	return secret, errors.Join(err, file.Sync(), file.Close())
}
