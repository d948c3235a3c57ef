// Package daemon runs a hub with its connections and front ends.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"readback/devices"
	"readback/internal/clock"
	"readback/internal/config"
	"readback/internal/front/api"
	"readback/internal/front/mqttapi"
	"readback/internal/hub"
	"readback/internal/lab/simhouse"
	"readback/internal/logqueue"
	"readback/internal/store/journal"
	"readback/internal/transport/mqttconn"
	"readback/reconcile"
)

const goodbyeWait = 2 * time.Second

// Options are how a daemon is run.
type Options struct {
	Config *config.Config
	// Simulate replaces every device by its simulator, on a private broker and data directory.
	Simulate bool
	// Initial is where simulated devices begin.
	Initial map[string]devices.State
	// AnyPort takes a free port for HTTP if the configured one is taken.
	AnyPort    bool
	OwnerToken string
	Version    string
	Log        *slog.Logger
	// Clock replaces the machine's own.
	Clock reconcile.Clock
}

// Daemon is a running gateway.
type Daemon struct {
	Hub *hub.Hub
	API *api.Server
	// House is nil unless the house is simulated.
	House *simhouse.House
	// URL is where the API answers on this machine, and BrokerURL is the broker in use.
	URL, BrokerURL string

	opts   Options
	log    *slog.Logger
	broker mqttconn.Options
	bus    *mqttconn.Conn
	// catchUp is nil with the embedded broker, which cannot outlast the gateway.
	catchUp *mqttconn.CatchUp
	// listening closes when the drivers have subscribed.
	listening  chan struct{}
	plan       stopPlan
	unfinished error
	// live is the hub, for callbacks that may come before it is there.
	live atomic.Pointer[hub.Hub]
	// refusal is why the last reload was refused, or nil.
	refusal atomic.Pointer[string]
	// frontEnds end before the engine does, and closers after it. Both run last to first.
	frontEnds, closers []func()
}

// Start returns once the gateway is ready for writes, also if the broker is down.
func Start(opts Options) (*Daemon, error) {
	d := &Daemon{opts: opts, log: logqueue.Wrap(opts.Log), listening: make(chan struct{})}
	if err := d.start(); err != nil {
		d.Stop()
		return nil, err
	}
	return d, nil
}

func (d *Daemon) start() error {
	cfg := d.opts.Config
	if d.opts.Simulate {
		if err := d.isolate(cfg); err != nil {
			return err
		}
	}
	systemClock := cmp.Or[reconcile.Clock](d.opts.Clock, clock.System{Trust: cfg.Home.TrustClock})
	// The lock comes first, so that a second daemon touches nothing of the first one's.
	store, err := hub.OpenJournal(cfg, systemClock, journal.Options{Log: d.log})
	if err != nil {
		return err
	}
	d.closers = append(d.closers, func() { d.logError("closing the journal", store.Close()) })
	listener, err := d.listen(cfg.HTTP)
	if err != nil {
		return err
	}
	if err := d.connect(cfg.MQTT); err != nil {
		return err
	}
	options := hub.Options{Config: cfg, Bus: d.bus, Journal: store, Clock: systemClock, OwnerToken: d.opts.OwnerToken, Log: d.log, Trouble: d.trouble}
	if d.opts.Simulate {
		if err := d.simulate(cfg); err != nil {
			return err
		}
		options.Sim = d.House.Env
	}
	if d.Hub, err = hub.Start(options); err != nil {
		return err
	}
	d.live.Store(d.Hub)
	d.hearSensors()
	d.API = api.New(d.Hub)
	if d.House != nil {
		d.API.Simulate(d.House)
	}
	for _, start := range []func() error{
		d.startMQTT, d.startRoutines, d.startMCP, d.startHomeKit, d.startVoice, d.startAlerts, d.startDashboard, d.startBackups, d.startOperations,
	} {
		if err := start(); err != nil {
			return err
		}
	}
	d.serve(listener)
	return nil
}

func (d *Daemon) startMQTT() error {
	front, err := mqttapi.Start(d.Hub, d.broker)
	if err != nil {
		return err
	}
	// It outlasts the engine, to publish the shut-offs of a clean stop.
	d.closers = append(d.closers, func() {
		ctx, cancel := context.WithTimeout(context.Background(), goodbyeWait)
		defer cancel()
		front.Stop(ctx)
	})
	return nil
}

// Stop shuts what runs under a time limit, and ends everything.
func (d *Daemon) Stop() {
	if d.Hub != nil {
		d.Hub.BeginShutdown()
	}
	for _, stop := range slices.Backward(d.frontEnds) {
		stop()
	}
	if d.Hub != nil {
		ctx, cancel := context.WithTimeout(context.Background(), hub.ShutdownWait)
		defer cancel()
		d.Hub.StopWork(ctx)
		d.handOver()
	}
	for _, stop := range slices.Backward(d.closers) {
		stop()
	}
}

// Reload reads the config again, and keeps the old one if the new one is bad.
func (d *Daemon) Reload() error {
	old := d.Hub.Config()
	if d.opts.Simulate {
		return errors.New("a simulated house cannot be reloaded; start it again")
	}
	cfg, err := config.Load(old.Path, config.Options{})
	if err == nil {
		if cfg.DataDir != old.DataDir || !reflect.DeepEqual(cfg.HTTP, old.HTTP) || !cfg.MQTT.SameBroker(old.MQTT) {
			d.log.Warn("changes to data_dir, http and the broker take effect at the next start")
		}
		if !reflect.DeepEqual(cfg.GPIO, d.opts.Config.GPIO) {
			d.log.Warn("changes to the gpio section take effect at the next start")
		}
		if was, is := d.opts.Config.Wyoming, cfg.Wyoming; is != nil && (was == nil || was.Listen != is.Listen) {
			d.log.Warn("a new wyoming section, or a change to its listen, takes effect at the next start")
		}
		err = d.Hub.Reload(cfg)
	}
	if err == nil {
		d.planForCrash()
		d.followSensors()
		d.refusal.Store(nil)
		return nil
	}
	reason := fmt.Sprintf("%.500s", err.Error())
	d.refusal.Store(&reason)
	d.logError("sending a notice", d.Hub.Engine.Notify(devices.Caller{Name: "gateway"}, "The new config was refused, and the old one stays in force. "+reason))
	return err
}

func (d *Daemon) trouble() (t hub.Trouble) {
	if err := d.bus.Problem(); err != nil {
		t.BrokerError = err.Error()
	}
	if reason := d.refusal.Load(); reason != nil {
		t.ReloadError = *reason
	}
	counts := d.bus.IgnoredByTopic()
	for _, topic := range slices.Sorted(maps.Keys(counts)) {
		t.Ignored = append(t.Ignored, hub.IgnoredTopic{Topic: topic, Count: counts[topic]})
	}
	return t
}

func (d *Daemon) logError(doing string, err error) {
	if err != nil && !errors.Is(err, os.ErrClosed) {
		d.log.Error(doing+" failed", "error", err)
	}
}
