package mqttconn

import (
	"slices"
	"sync"
	"sync/atomic"

	"readback/drivers"
	"readback/internal/transport/topics"
)

// CatchUp has the broker keep the reports that come at QoS 1 while a connection is away.
// It listens on a connection of its own, which sends nothing. A kept report may be hours old,
// so the main connection's subscribers get it as they would a retained one.
type CatchUp struct {
	main    *Conn
	session string
	// missed routes a kept report to the filter that decides on it.
	missed topics.Router

	mu sync.Mutex
	// kept is nil until there is something to follow.
	kept    *Conn
	filters map[string]*followed
}

type followed struct {
	// heardIn is the main connection's session in which it last had a live report.
	heardIn atomic.Int64
	cancels []func()
}

// CatchUp returns one that follows nothing yet. The session's name must be the same after a restart.
func (c *Conn) CatchUp(session string) *CatchUp {
	return &CatchUp{main: c, session: session, filters: map[string]*followed{}}
}

// Follow replaces the filters whose reports are kept.
func (c *CatchUp) Follow(filters []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for filter, f := range c.filters {
		if slices.Contains(filters, filter) {
			continue
		}
		for _, cancel := range f.cancels {
			cancel()
		}
		delete(c.filters, filter)
	}
	var added []string
	for _, filter := range filters {
		if c.filters[filter] == nil {
			c.filters[filter], added = c.route(filter), append(added, filter)
		}
	}
	// The broker hands over what it kept as soon as the connection is there, so the routes come first.
	if c.kept == nil && len(added) > 0 {
		opts := c.main.opts
		opts.Name, opts.OnChange, opts.WillTopic = "catch-up", nil, ""
		c.kept = dial(opts, c.session, c.missed.Deliver)
	}
	for _, filter := range added {
		f := c.filters[filter]
		f.cancels = append(f.cancels, c.kept.Subscribe(filter, func(drivers.Message) {}))
	}
}

func (c *CatchUp) route(filter string) *followed {
	f := &followed{}
	f.heardIn.Store(-1)
	hear := func(m drivers.Message) {
		if !m.Retained {
			f.heardIn.Store(c.main.sessions.Load())
		}
	}
	catch := func(m drivers.Message) {
		// The main connection gets what is retained by itself, and what it has heard live is newer.
		if !m.Retained && f.heardIn.Load() != c.main.sessions.Load() {
			m.Retained = true
			c.main.deliver(m)
		}
	}
	f.cancels = []func(){c.main.router.Add(filter, hear), c.missed.Add(filter, catch)}
	return f
}

// Close disconnects. The broker goes on keeping reports.
func (c *CatchUp) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kept != nil {
		c.kept.Close()
	}
}
