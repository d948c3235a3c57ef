// Package tokens says who a bearer token stands for. Only hashes are stored.
package tokens

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"readback/devices"
	"readback/internal/store/journal"
	"readback/reconcile"
)

// Owner is the name of the token that the gateway starts with.
const Owner = "owner"

// The prefixes under which tokens, and the browsers that signed in with them, are stored.
const (
	keyPrefix     = "token/"
	SessionPrefix = "session/"
)

// Revocable is for journal.Options.
func Revocable() []string { return []string{keyPrefix, SessionPrefix} }

const maxTokens = 1000

var (
	nameForm = regexp.MustCompile(`^[\p{L}\p{N}_.-]+$`)
	// reserved names are the gateway's own callers, which a token must not pose as in the journal.
	reserved = []string{Owner, "safety", "enforce", "mqtt", "homekit", ".", ".."}
)

// Token is a capability list with a name.
type Token struct {
	Name string `json:"name"`
	// Holder is person or agent.
	Holder devices.Role `json:"holder"`
	devices.Rights
	Mode    devices.Mode `json:"mode,omitempty"`
	Expires time.Time    `json:"expires,omitzero"`
	Created time.Time    `json:"created,omitzero"`
}

// Store holds the tokens. It is safe for concurrent use.
type Store struct {
	journal reconcile.Journal
	now     func() time.Time

	mu     sync.RWMutex
	byHash map[string]Token
}

// Open loads the stored tokens, and adds the owner's.
func Open(j reconcile.Journal, ownerSecret string, now func() time.Time) (*Store, error) {
	byHash, err := journal.Load[Token](j, keyPrefix)
	if err != nil {
		return nil, err
	}
	byHash[Hash(ownerSecret)] = Token{Name: Owner, Holder: devices.Person}
	return &Store{journal: j, now: now, byHash: byHash}, nil
}

// NewSecret returns a token's secret.
func NewSecret() string { return "rb_" + rand.Text() }

// Hash is what is kept of a secret. It needs no salt or stretching, since secrets are random.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Authenticate returns the caller that a secret stands for.
func (s *Store) Authenticate(secret string) (devices.Caller, bool) { return s.Lookup(Hash(secret)) }

// Lookup returns the caller for a Caller.Token, unless the token is revoked or expired.
func (s *Store) Lookup(id string) (devices.Caller, bool) {
	s.mu.RLock()
	token, ok := s.byHash[id]
	s.mu.RUnlock()
	if !ok || (!token.Expires.IsZero() && !s.now().Before(token.Expires)) {
		return devices.Caller{}, false
	}
	return devices.Caller{Name: token.Name, Role: token.Holder, Rights: token.Rights, Mode: token.Mode, Token: id}, true
}

// Authorize reports whether the token behind a stored caller still holds. Tokens never change.
func (s *Store) Authorize(c devices.Caller) (devices.Caller, bool) {
	_, valid := s.Lookup(c.Token)
	return c, valid || c.Token == ""
}

// ByName returns the caller of the token with a name.
func (s *Store) ByName(name string) (devices.Caller, bool) {
	s.mu.RLock()
	id := s.idOf(name)
	s.mu.RUnlock()
	return s.Lookup(id)
}

func (s *Store) idOf(name string) string {
	for id, token := range s.byHash {
		if token.Name == name {
			return id
		}
	}
	return ""
}

// MustAdminister returns an error unless the caller is a person without restrictions.
func MustAdminister(c devices.Caller) error {
	if c.Role != devices.Person || !c.Rights.Full() {
		return devices.Errorf(devices.ErrForbidden, "only a person's token without restrictions can do this")
	}
	return nil
}

// Create stores a token and returns its secret, which cannot be had again.
func (s *Store) Create(ctx context.Context, c devices.Caller, token Token) (Token, string, error) {
	if err := MustAdminister(c); err != nil {
		return Token{}, "", err
	}
	token.Holder, token.Created = cmp.Or(token.Holder, devices.Agent), s.now().UTC().Truncate(time.Second)
	secret := NewSecret()
	s.mu.Lock()
	if limit := s.byHash[c.Token].Expires; !limit.IsZero() && (token.Expires.IsZero() || token.Expires.After(limit)) {
		token.Expires = limit // a token cannot outlive its maker
	}
	err := s.check(token)
	if err == nil {
		s.byHash[Hash(secret)] = token
	}
	s.mu.Unlock()
	if err != nil {
		return Token{}, "", err
	}
	if err := journal.Save(ctx, s.journal, keyPrefix+Hash(secret), &token, true); err != nil {
		_ = s.Revoke(ctx, c, token.Name) // it fails in the same way, but takes the token back all the same
		return Token{}, "", fmt.Errorf("the token cannot be stored: %w", err)
	}
	return token, secret, nil
}

func (s *Store) check(token Token) error {
	invalid := func(message string) error { return devices.Errorf(devices.ErrInvalid, "%s", message) }
	switch {
	case !nameForm.MatchString(token.Name) || utf8.RuneCountInString(token.Name) > 64:
		return invalid("a token's name must be 1 to 64 letters, digits, dots, dashes or underscores")
	case slices.Contains(reserved, token.Name) || s.idOf(token.Name) != "":
		return invalid("the name " + token.Name + " is taken")
	case token.Holder != devices.Person && token.Holder != devices.Agent:
		return invalid("holder must be person or agent")
	case !slices.Contains([]devices.Risk{"", devices.Reversible, devices.Irreversible}, token.Risk):
		return invalid("risk must be reversible or irreversible")
	case !token.Expires.IsZero() && !token.Expires.After(s.now()):
		return invalid("expires must be in the future")
	case len(s.byHash) > maxTokens:
		return devices.Errorf(devices.ErrBusy, "there are %d tokens already; revoke one", maxTokens)
	}
	_, err := devices.Caller{Mode: devices.ModeUnattended}.InMode(token.Mode)
	return err
}

// List returns the tokens by name.
func (s *Store) List(c devices.Caller) ([]Token, error) {
	if err := MustAdminister(c); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.SortedFunc(maps.Values(s.byHash), func(a, b Token) int { return cmp.Compare(a.Name, b.Name) }), nil
}

// Revoke ends a token at once.
func (s *Store) Revoke(ctx context.Context, c devices.Caller, name string) error {
	if err := MustAdminister(c); err != nil {
		return err
	}
	if name == Owner {
		return devices.Errorf(devices.ErrInvalid, "to replace the owner's token, delete the file token in data_dir and restart")
	}
	s.mu.Lock()
	id := s.idOf(name)
	delete(s.byHash, id)
	s.mu.Unlock()
	if id == "" {
		return devices.Errorf(devices.ErrNotFound, "there is no token %.70q", name)
	}
	if err := journal.Save[Token](ctx, s.journal, keyPrefix+id, nil, true); err != nil {
		return fmt.Errorf("the token is revoked, but a restart would bring it back until storage works: %w", err)
	}
	return nil
}
