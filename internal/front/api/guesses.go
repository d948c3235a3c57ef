package api

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"readback/internal/clock"
	"readback/internal/store/tokens"
)

const (
	freeGuesses = 10
	guessWindow = time.Minute
	guessDelay  = time.Second
	maxGuessers = 1024
)

// guesses counts the wrong secrets from each address.
type guesses struct {
	mu        sync.Mutex
	byAddress map[string]guesser
}

type guesser struct {
	until time.Time
	// tried holds hashes, so that a client that keeps sending one revoked token is not guessing.
	tried []string
}

// note counts a wrong secret, and returns for how long its sender is over the limit.
func (g *guesses) note(address, secret string) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	if g.byAddress == nil {
		g.byAddress = map[string]guesser{}
	}
	maps.DeleteFunc(g.byAddress, func(_ string, old guesser) bool { return !now.Before(old.until) })
	sender, known := g.byAddress[address]
	switch tried := tokens.Hash(secret); {
	case !known && len(g.byAddress) >= maxGuessers:
		return guessWindow
	case slices.Contains(sender.tried, tried):
		return 0
	case len(sender.tried) >= freeGuesses:
		return sender.until.Sub(now)
	default:
		g.byAddress[address] = guesser{now.Add(guessWindow), append(sender.tried, tried)}
		return 0
	}
}

// refuseGuess answers a wrong secret, and does so slowly if its sender has tried many.
func (s *Server) refuseGuess(call *Call, secret, message string) {
	wait := s.guesses.note(hostOf(call.RemoteAddr), secret)
	if wait == 0 {
		unauthorized(call.Writer, message)
		return
	}
	_ = clock.Sleep(call.Context(), guessDelay)
	call.Writer.Header().Set("Retry-After", strconv.Itoa(int(wait/time.Second)+1))
	WriteJSON(call.Writer, http.StatusTooManyRequests, Failure{message + " (too many wrong tries from this address)"})
}
