// Package hub joins the journal, the engine, the tokens and the agent into one gateway.
// It opens no socket, so it runs as well on a fake clock. Every front end works through it.
package hub

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/drivers"
	"readback/internal/catalog"
	"readback/internal/clock"
	"readback/internal/config"
	"readback/internal/logqueue"
	"readback/internal/store/journal"
	"readback/internal/store/tokens"
	"readback/reconcile"
	"readback/safety"
)

// ShutdownWait is how long shut-offs may take at a clean stop. The rest stay owed.
const ShutdownWait = 15 * time.Second

// Options are what a hub is given. Only Config and Bus are required.
type Options struct {
	Config *config.Config
	Bus    drivers.Bus
	// Journal is the open journal, which the hub then owns. Nil opens the one in the data directory.
	Journal *journal.Journal
	Clock   reconcile.Clock
	// Sim is set for a simulated house. Nothing may then reach real hardware or an outside service.
	Sim *catalog.SimEnv
	// OwnerToken replaces the one in the data directory.
	OwnerToken string
	Log        *slog.Logger
	// ModelTransport carries the calls to a model. A simulated house has a model only if it is set.
	ModelTransport http.RoundTripper
	// Trouble says what is wrong around the hub. It may be nil.
	Trouble func() Trouble
	// WrapJournal and WrapDriver let a simulation come between the engine and its surroundings.
	WrapJournal func(reconcile.Journal) reconcile.Journal
	WrapDriver  func(devices.Device, devices.Driver) devices.Driver
}

// Trouble is what keeps a running gateway from working as its config says.
type Trouble struct {
	// BrokerError is why the broker is not connected.
	BrokerError string `json:"broker_error,omitempty"`
	// ReloadError is why the last reload was refused.
	ReloadError string `json:"reload_error,omitempty"`
	// Ignored are the topics on which devices said what no driver could read.
	Ignored []IgnoredTopic `json:"ignored,omitempty"`
}

// IgnoredTopic counts the messages on one topic that made no sense.
type IgnoredTopic struct {
	Topic string `json:"topic"`
	Count int64  `json:"count"`
}

// Hub is a running gateway without its front ends.
type Hub struct {
	Engine  *reconcile.Engine
	Journal *journal.Journal
	Tokens  *tokens.Store
	Agent   *agent.Agent
	Log     *slog.Logger
	// OwnerToken is the owner's secret.
	OwnerToken string

	// env opens drivers. Only the engine may have one.
	env    *catalog.Env
	opts   Options
	config atomic.Pointer[config.Config]
	routineParts
}

// OpenJournal opens the journal that a config names.
func OpenJournal(cfg *config.Config, clock reconcile.Clock, opts journal.Options) (*journal.Journal, error) {
	opts.Boot, _ = clock.Boot()
	opts.Revocable, opts.Log = tokens.Revocable(), logqueue.Wrap(opts.Log)
	opts.Keep, opts.MaxRows = cfg.Journal.Keep.Std(), int64(cfg.Journal.MaxWrites)
	return journal.Open(cfg.DataDir, opts)
}

// Start brings the gateway up. It moves nothing but what is owed.
func Start(opts Options) (*Hub, error) {
	opts.Log = logqueue.Wrap(opts.Log)
	if opts.Clock == nil {
		opts.Clock = clock.System{Trust: opts.Config.Home.TrustClock}
	}
	h := &Hub{opts: opts, Journal: opts.Journal, Log: opts.Log, OwnerToken: opts.OwnerToken}
	h.config.Store(opts.Config)
	var err error
	if h.Journal == nil {
		if h.Journal, err = OpenJournal(opts.Config, opts.Clock, journal.Options{Log: opts.Log}); err != nil {
			return nil, err
		}
	}
	if err := h.startEngine(); err != nil {
		return nil, errors.Join(err, h.Journal.Close())
	}
	agentOptions, err := h.openRoutines()
	if err == nil {
		err = h.startAgent(agentOptions)
	}
	if err != nil {
		return nil, errors.Join(err, h.Kill())
	}
	h.startRoutines()
	return h, nil
}

func (h *Hub) startEngine() (err error) {
	cfg := h.Config()
	if h.OwnerToken == "" {
		if h.OwnerToken, err = tokens.EnsureOwner(cfg.DataDir); err != nil {
			h.Log.Error("the owner's token cannot be kept; set READBACK_TOKEN", "error", err)
		}
	}
	if h.Tokens, err = tokens.Open(h.Journal, h.OwnerToken, h.opts.Clock.Now); err != nil {
		return err
	}
	h.env = &catalog.Env{Bus: h.opts.Bus, DataDir: cfg.DataDir, Sim: h.opts.Sim, PutsBack: true}
	h.env.UseKeys(cfg.Keys)
	var store reconcile.Journal = h.Journal
	if h.opts.WrapJournal != nil {
		store = h.opts.WrapJournal(store)
	}
	h.Engine, err = reconcile.Start(cfg.House, reconcile.Options{
		Journal: store, Clock: h.opts.Clock, Open: h.openDriver, Identify: catalog.Identify, Authorize: h.Tokens.Authorize,
		JournalLost: h.Journal.Lost(), Log: h.Log,
	})
	if err == nil {
		h.saveKeys(cfg, len(h.Engine.Owed()) > 0)
	}
	return err
}

func (h *Hub) saveKeys(cfg *config.Config, keepEarlier bool) {
	if err := h.env.SaveKeys(cfg.Keys, keepEarlier); err != nil {
		h.Log.Error("the devices' keys cannot be kept, so a device that leaves the config while it runs could not be shut after a restart", "error", err)
	}
}

func (h *Hub) openDriver(d devices.Device, wiring string) (devices.Driver, error) {
	driver, err := h.env.Open(d, wiring)
	if err == nil && h.opts.WrapDriver != nil {
		driver = h.opts.WrapDriver(d, driver)
	}
	return driver, err
}

// LinkChanged tells the engine that the connection to the broker is back, or lost.
func (h *Hub) LinkChanged(connected bool) {
	if !connected {
		h.Engine.MissedReports()
	}
	h.Engine.Refresh()
}

// Unexpired returns a context whose writes, other than stops, are denied from a time on. Zero is never.
func (h *Hub) Unexpired(ctx context.Context, expires time.Time) context.Context {
	if expires.IsZero() {
		return ctx
	}
	return reconcile.WhileWanted(ctx, func(safety.Move) error { return h.CheckExpiry(expires) })
}

// ErrNoClock refuses a request that may have expired.
var ErrNoClock = errors.New("the gateway's clock is not set, so it cannot tell whether the request has expired")

// CheckExpiry says why a request is too late, if it is. Zero never expires.
func (h *Hub) CheckExpiry(expires time.Time) error {
	if expires.IsZero() {
		return nil
	}
	now, trusted := h.Engine.Now()
	if !now.Before(expires) {
		return devices.Errorf(devices.ErrInvalid, "the request expired at %s", expires.Format(time.RFC3339))
	}
	if !trusted {
		return ErrNoClock
	}
	return nil
}

// Accessories pairs and unpairs HomeKit accessories. It moves none.
func (h *Hub) Accessories() catalog.Accessories { return h.env.HomeKit() }

// Config is the config in force.
func (h *Hub) Config() *config.Config { return h.config.Load() }

// Simulated reports whether the house is a simulation.
func (h *Hub) Simulated() bool { return h.opts.Sim != nil }

// Trouble gives the reasons only to a person with full rights, since they may quote the config.
func (h *Hub) Trouble(c devices.Caller) Trouble {
	if h.opts.Trouble == nil {
		return Trouble{}
	}
	t := h.opts.Trouble()
	if tokens.MustAdminister(c) == nil {
		return t
	}
	t.Ignored = nil
	for _, reason := range []*string{&t.BrokerError, &t.ReloadError} {
		if *reason != "" {
			*reason = "the owner can see why"
		}
	}
	return t
}

// Reload takes on a new config's devices and rules. With an error, the old ones stay.
func (h *Hub) Reload(cfg *config.Config) error {
	h.env.UseKeys(cfg.Keys)
	if err := h.Engine.Reconfigure(cfg.House); err != nil {
		return err
	}
	h.saveKeys(cfg, true)
	next := *cfg
	next.DataDir = h.Config().DataDir
	h.config.Store(&next)
	h.reloadRoutines()
	return nil
}

// BeginShutdown starts the shut-offs, and waits for nothing.
func (h *Hub) BeginShutdown() {
	h.Automation.Interrupt() // or a routine would take its shut-off for somebody's stop
	h.Engine.BeginShutdown()
}

// StopWork ends routines and tasks, and shuts what runs under a time limit.
// The journal stays open, so that front ends can still tell of it.
func (h *Hub) StopWork(ctx context.Context) {
	h.BeginShutdown()
	var work sync.WaitGroup
	work.Go(func() { h.stopRoutines(ctx) })
	work.Go(h.stopAgent)
	ended := make(chan struct{})
	go func() {
		work.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-ctx.Done():
	}
	h.Engine.Shutdown(ctx)
}

// Shutdown is StopWork, and closes the journal.
func (h *Hub) Shutdown(ctx context.Context) error {
	h.StopWork(ctx)
	return h.Journal.Close()
}

// Kill stops as a crash would: nothing more is sent or stored.
func (h *Hub) Kill() error {
	h.Engine.Close()
	err := h.Journal.Abandon()
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	h.stopRoutines(ended)
	h.stopAgent()
	return err
}
