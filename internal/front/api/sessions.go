package api

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"readback/devices"
	"readback/internal/hub"
	"readback/internal/store/journal"
	"readback/internal/store/tokens"
	"readback/reconcile"
)

const (
	sessionLasts = 90 * 24 * time.Hour
	linkLasts    = 10 * time.Minute
	// maxPasses bounds the sessions, and the links, of each token. The oldest give way.
	maxPasses = 32
)

// pass stands in for a token for a while. It is kept under the hash of its secret.
type pass struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

// sessions holds the browsers that are signed in, which outlast a restart, and the links that are yet to be used.
type sessions struct {
	hub *hub.Hub

	load            sync.Once
	mu              sync.Mutex
	browsers, links map[string]pass
}

func (s *sessions) lock() {
	s.load.Do(func() {
		stored, err := journal.Load[pass](s.hub.Journal, tokens.SessionPrefix)
		if err != nil {
			s.hub.Log.Warn("earlier sign-ins cannot be read", "error", err)
		}
		s.browsers, s.links = map[string]pass{}, map[string]pass{}
		maps.Copy(s.browsers, stored)
	})
	s.mu.Lock()
}

func (s *sessions) now() time.Time {
	now, _ := s.hub.Engine.Now()
	return now
}

func (s *sessions) holder(p pass) (devices.Caller, bool) {
	if !s.now().Before(p.Expires) {
		return devices.Caller{}, false
	}
	return s.hub.Tokens.Lookup(p.Token)
}

// issue adds a pass, and returns its secret and the keys of the passes that it cleared away.
func (s *sessions) issue(passes map[string]pass, p pass) (secret string, removed []string) {
	var siblings []string
	for key, other := range passes {
		if _, valid := s.holder(other); !valid {
			removed = append(removed, key)
		} else if other.Token == p.Token {
			siblings = append(siblings, key)
		}
	}
	if len(siblings) >= maxPasses {
		removed = append(removed, slices.MinFunc(siblings, func(a, b string) int { return passes[a].Expires.Compare(passes[b].Expires) }))
	}
	for _, key := range removed {
		delete(passes, key)
	}
	secret = rand.Text()
	passes[tokens.Hash(secret)] = p
	return secret, removed
}

// newLink returns a code that signs in once, as the caller.
func (s *sessions) newLink(c devices.Caller) (code string, expires time.Time) {
	s.lock()
	defer s.mu.Unlock()
	expires = s.now().Add(linkLasts).Truncate(time.Second)
	code, _ = s.issue(s.links, pass{c.Token, expires})
	return code, expires
}

func (s *sessions) redeem(code string) (devices.Caller, bool) {
	s.lock()
	defer s.mu.Unlock()
	link := s.links[tokens.Hash(code)]
	delete(s.links, tokens.Hash(code))
	return s.holder(link)
}

// begin returns a cookie's secret. It does not wait for the disk, since a broken one must keep nobody from the stop.
func (s *sessions) begin(c devices.Caller) (string, error) {
	s.lock()
	defer s.mu.Unlock()
	session := pass{c.Token, s.now().Add(sessionLasts)}
	value, err := json.Marshal(session)
	if err != nil {
		return "", err
	}
	secret, removed := s.issue(s.browsers, session)
	saves := []reconcile.Save{{Key: tokens.SessionPrefix + tokens.Hash(secret), Value: value}}
	for _, key := range removed {
		saves = append(saves, reconcile.Save{Key: tokens.SessionPrefix + key})
	}
	s.hub.Journal.Append(reconcile.Entry{Saves: saves})
	return secret, nil
}

func (s *sessions) caller(secret string) (devices.Caller, bool) {
	s.lock()
	defer s.mu.Unlock()
	return s.holder(s.browsers[tokens.Hash(secret)])
}

func (s *sessions) end(ctx context.Context, secret string) error {
	s.lock()
	_, known := s.browsers[tokens.Hash(secret)]
	delete(s.browsers, tokens.Hash(secret))
	s.mu.Unlock()
	if !known {
		return nil
	}
	return journal.Save[pass](ctx, s.hub.Journal, tokens.SessionPrefix+tokens.Hash(secret), nil, true)
}
