package daemon

import (
	"context"

	"readback/internal/front/alerts"
)

func (d *Daemon) startAlerts() error {
	sender := alerts.Start(d.Hub, alerts.Options{Dashboard: d.URL})
	// It outlasts the engine, to tell of a shut-off that fails at a clean stop.
	d.closers = append(d.closers, func() {
		ctx, cancel := context.WithTimeout(context.Background(), goodbyeWait)
		defer cancel()
		sender.Stop(ctx)
	})
	return nil
}
