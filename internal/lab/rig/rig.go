// Package rig runs a whole gateway against a simulated house without a socket,
// so that under testing/synctest hours pass in milliseconds.
package rig

import (
	"context"
	"io"
	"log/slog"
	"sync/atomic"

	"readback/devices"
	"readback/internal/clock"
	"readback/internal/config"
	"readback/internal/hub"
	"readback/internal/lab/membroker"
	"readback/internal/lab/simhouse"
	"readback/internal/logqueue"
	"readback/internal/store/journal"
	"readback/reconcile"
)

// Rig is a house that stays, and a gateway that can be stopped, killed and started again.
type Rig struct {
	// Hub is nil while the gateway is down.
	Hub   *hub.Hub
	House *simhouse.House
	Bus   *membroker.Broker
	Clock *clock.Simulated
	// Options are those of the next start. Their Config names the data directory.
	Options hub.Options

	// wired are the devices as they were built, whatever the config says later.
	// Output takes the log of each life, if it is set.
	Output io.Writer
	// HidesGaps keeps it from the gateway that its link is down.
	HidesGaps bool

	wired   []reconcile.Unit
	disk    atomic.Pointer[func(synced bool) error]
	durable durability
}

// New starts the house, and not yet the gateway.
func New(cfg *config.Config, initial map[string]devices.State) (*Rig, error) {
	r := &Rig{Bus: membroker.New(), Clock: clock.NewSimulated(), wired: cfg.House.Units}
	var err error
	if r.House, err = simhouse.Start(cfg.House, r.Bus, initial); err != nil {
		r.Bus.Close()
		return nil, err
	}
	r.Options = hub.Options{Config: cfg, Bus: r.Bus, Clock: r.Clock, Sim: r.House.Env}
	return r, nil
}

// Start starts the gateway on what the last one left on disk.
func (r *Rig) Start() (err error) {
	opts, path := r.Options, r.journalPath()
	if r.Output != nil {
		opts.Log = logqueue.Wrap(slog.New(slog.NewTextHandler(r.Output, nil)))
	}
	opts.Journal, err = hub.OpenJournal(opts.Config, r.Clock, journal.Options{Log: opts.Log, BeforeCommit: func(synced bool) error {
		if disk := r.disk.Load(); disk != nil && *disk != nil {
			if err := (*disk)(synced); err != nil {
				return err
			}
		}
		r.durable.beforeCommit(path, synced)
		return nil
	}})
	if err == nil {
		r.Hub, err = hub.Start(opts)
	}
	return err
}

// SetDisk has each commit pass through a function that may sleep or fail. Nil is a healthy disk.
func (r *Rig) SetDisk(beforeCommit func(synced bool) error) { r.disk.Store(&beforeCommit) }

// SetBrokerDown begins or ends an outage of the broker.
func (r *Rig) SetBrokerDown(down bool) {
	r.Bus.SetDown(down)
	if !down {
		for _, body := range r.House.Bodies() {
			body.Reconnect()
		}
	}
	r.tellLink(down)
}

// SetLinkDown cuts or mends the gateway's own connection to a broker that stays up.
func (r *Rig) SetLinkDown(down bool) {
	r.Bus.SetLinkDown(down)
	r.tellLink(down)
}

func (r *Rig) tellLink(down bool) {
	if r.Hub != nil && (!down || !r.HidesGaps) {
		r.Hub.LinkChanged(!down)
	}
}

// Stop shuts the gateway down cleanly.
func (r *Rig) Stop() error {
	h := r.Hub
	r.Hub = nil
	ctx, cancel := context.WithTimeout(context.Background(), hub.ShutdownWait)
	defer cancel()
	return h.Shutdown(ctx)
}

// Kill ends the gateway as kill -9 would.
func (r *Rig) Kill() error {
	h := r.Hub
	r.Hub = nil
	r.Bus.Mute(true)
	defer r.Bus.Mute(false)
	return h.Kill()
}

// Close ends the gateway and the house.
func (r *Rig) Close() (err error) {
	if r.Hub != nil {
		err = r.Kill()
	}
	r.House.Close()
	r.Bus.Close()
	return err
}
