package stophook

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"readback/devices"
	"readback/drivers"
	"readback/internal/catalog"
	"readback/internal/transport/broker"
	"readback/internal/transport/mqttconn"
)

// ErrDaemonAlive means that a gateway holds the data directory, and with it the right to write.
var ErrDaemonAlive = errors.New("a gateway is running, so nothing was touched; to stop its outputs, run: gateway estop")

// Run carries out the plan on the real devices, unless a daemon is alive.
func (p Plan) Run(ctx context.Context, log *slog.Logger) ([]Result, error) {
	// A data directory that is gone or unreadable has no daemon that could be asked to yield.
	if dir, err := os.Open(p.DataDir); err == nil {
		defer func() { _ = dir.Close() }() // it was only locked
		if errors.Is(unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
			return nil, ErrDaemonAlive
		}
	}
	env := &catalog.Env{DataDir: p.DataDir, PutsBack: true}
	if slices.ContainsFunc(p.Outputs, Output.networked) {
		bus, closeBus, err := p.Broker.connect(log)
		if err != nil {
			return p.stopPinsOnly(ctx, env, err), nil
		}
		defer closeBus()
		env.Bus = bus
	}
	return p.Stop(ctx, env), nil
}

func (p Plan) stopPinsOnly(ctx context.Context, env *catalog.Env, noBroker error) []Result {
	var unreached []Result
	p.Outputs = slices.DeleteFunc(slices.Clone(p.Outputs), func(o Output) bool {
		if o.networked() {
			unreached = append(unreached, Result{o.Device.ID, devices.Unknown, "there is no broker: " + noBroker.Error()})
		}
		return o.networked()
	})
	return append(p.Stop(ctx, env), unreached...)
}

// connect does not wait, so that a broker that is down delays no pin.
// The embedded broker died with the daemon, so it is started again for the devices to come back to.
func (b Broker) connect(log *slog.Logger) (bus drivers.Bus, closeBus func(), err error) {
	opts := mqttconn.Options{URL: b.URL, Username: b.Username, Password: b.Password, Name: "stop-hook", Log: log}
	var embedded *broker.Broker
	if b.URL != "" {
		opts.TLS, err = b.TLS.Load()
	} else if embedded, err = broker.Start(broker.Options{
		Listen: cmp.Or(b.Listen, "127.0.0.1:1883"), Username: b.Username, Password: b.Password, Prefix: b.Prefix,
	}); err == nil {
		opts.URL = embedded.URL()
		opts.Username, opts.Password = embedded.Credentials()
	}
	if err != nil {
		return nil, nil, err
	}
	conn := mqttconn.Dial(opts)
	return conn, func() {
		if conn.Close(); embedded != nil {
			_ = embedded.Close() // the process ends next
		}
	}, nil
}
