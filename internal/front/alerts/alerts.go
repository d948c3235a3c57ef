// Package alerts carries the gateway's alerts to ntfy and webhooks, and sends its heartbeat.
// It only follows the journal, so no service can delay a write.
package alerts

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"readback/internal/config"
	"readback/internal/hub"
	"readback/internal/store/journal"
)

// reloadEvery is how soon a reloaded config takes effect.
const reloadEvery = 2 * time.Second

// Options are what alerts are sent with.
type Options struct {
	// Dashboard is the address for links while the config has no public_url.
	Dashboard string
	// Transport carries the requests. A simulated house sends nothing unless it is set.
	Transport http.RoundTripper
}

// Sender runs a courier for each service in the config, and the heartbeat.
type Sender struct {
	hub    *hub.Hub
	opts   Options
	client *http.Client

	cfg      *config.Config
	couriers []*courier
	// work is the couriers and the heartbeat of cfg, which endWork ends.
	work    sync.WaitGroup
	endWork context.CancelFunc

	quit, done chan struct{}
}

// Start begins with what an earlier run left undelivered.
func Start(h *hub.Hub, opts Options) *Sender {
	s := &Sender{hub: h, opts: opts, quit: make(chan struct{}), done: make(chan struct{})}
	if h.Simulated() && opts.Transport == nil {
		close(s.done)
		return s
	}
	// A redirect would turn a POST into a GET without its message, which then looks delivered.
	s.client = &http.Client{
		Transport: opts.Transport, Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	stored, err := journal.Load[outbox](h.Journal, keyPrefix)
	if err != nil {
		h.Log.Warn("undelivered alerts cannot be read", "error", err)
	}
	s.configure(h.Config(), stored)
	go s.followConfig()
	return s
}

// configure gives each service its outbox, and deletes those of services that are gone.
func (s *Sender) configure(cfg *config.Config, outboxes map[string]outbox) {
	var ctx context.Context
	ctx, s.endWork = context.WithCancel(context.Background())
	s.cfg, s.couriers = cfg, nil
	for i, service := range cfg.Alerts {
		c := newCourier(s, service, i+1, outboxes)
		delete(outboxes, c.key)
		s.couriers = append(s.couriers, c)
		s.work.Go(func() { c.run(ctx) })
	}
	for key := range outboxes {
		save(s.hub, key, nil)
	}
	if cfg.Heartbeat.URL != "" {
		s.work.Go(func() { s.beat(ctx, cfg.Heartbeat) })
	}
}

func (s *Sender) followConfig() {
	defer close(s.done)
	tick := time.NewTicker(reloadEvery)
	defer tick.Stop()
	for {
		select {
		case <-s.quit:
			s.endWork()
			s.work.Wait()
			return
		case <-tick.C:
		}
		cfg := s.hub.Config()
		if slices.Equal(cfg.Alerts, s.cfg.Alerts) && cfg.Heartbeat == s.cfg.Heartbeat {
			continue
		}
		s.endWork()
		s.work.Wait()
		outboxes := map[string]outbox{}
		for _, c := range s.couriers {
			outboxes[c.key] = c.outbox
		}
		s.configure(cfg, outboxes)
	}
}

// Stop tries until ctx ends to deliver the last alerts, such as a shut-off that failed on the way down.
// The rest go out after the next start.
func (s *Sender) Stop(ctx context.Context) {
	close(s.quit)
	<-s.done
	for _, c := range s.couriers {
		s.work.Go(func() { c.flush(ctx) })
	}
	s.work.Wait()
}

// beat is silent while the gateway takes no writes, so that a hung one looks as dead as it is.
func (s *Sender) beat(ctx context.Context, beat config.Heartbeat) {
	tick := time.NewTicker(beat.Every.Std())
	defer tick.Stop()
	for failing := false; ; {
		if s.hub.Engine.Ready() {
			err := s.request(ctx, http.MethodGet, beat.URL, http.Header{}, nil)
			if err != nil && !failing && ctx.Err() == nil {
				s.hub.Log.Warn("the heartbeat was not taken", "error", err)
			}
			failing = err != nil
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}
