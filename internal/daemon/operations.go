package daemon

import (
	"context"
	"sync"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"readback/internal/catalog"
	"readback/internal/front/api"
	"readback/internal/front/metrics"
	"readback/internal/front/panel"
)

// startOperations comes last, so that systemd hears of readiness when all else has started.
func (d *Daemon) startOperations() error {
	d.startMetrics()
	if !d.opts.Simulate {
		d.closers = append(d.closers, panel.Start(d.Hub, d.Hub.Config().GPIO, (&catalog.Env{}).Board()))
	}
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan struct{})
	d.planForCrash()
	d.tellSystemd(systemd.SdNotifyReady)
	go func() {
		defer close(done)
		var following sync.WaitGroup
		following.Go(func() { d.followUndecided(ctx) })
		d.supervise(ctx)
		following.Wait()
	}()
	d.frontEnds = append(d.frontEnds, func() {
		d.tellSystemd(systemd.SdNotifyStopping)
		stop()
		<-done
	})
	return nil
}

func (d *Daemon) startMetrics() {
	m := metrics.Start(d.Hub, metrics.Options{
		Version: d.opts.Version, Ignored: d.bus.IgnoredCount, BrokerUp: func() bool { return d.bus.Problem() == nil },
	})
	d.frontEnds = append(d.frontEnds, m.Stop)
	d.API.Stream(api.Spec{
		Pattern: "GET /metrics", Access: api.SeesAll, Summary: "Metrics for Prometheus",
		Sends: []string{"text/plain"},
	}, func(call *api.Call) error {
		m.ServeHTTP(call.Writer, call.Request)
		return nil
	})
}

// supervise feeds systemd's watchdog while the write path is alive, and keeps the stop hook's plan current.
func (d *Daemon) supervise(ctx context.Context) {
	watchdog, err := systemd.SdWatchdogEnabled(false)
	d.logError("reading the watchdog's interval", err)
	every := time.Second
	if watchdog > 0 {
		every = min(every, watchdog/3)
	}
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if watchdog > 0 && d.Hub.Engine.Ready() {
			d.tellSystemd(systemd.SdNotifyWatchdog)
		}
		d.planForCrash()
	}
}

// tellSystemd does nothing outside a service.
func (d *Daemon) tellSystemd(state string) {
	_, err := systemd.SdNotify(false, state)
	d.logError("notifying systemd", err)
}
