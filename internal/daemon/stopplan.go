package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"readback/internal/clock"
	"readback/internal/config"
	"readback/internal/stophook"
	"readback/reconcile"
)

// stopPlan keeps the stop hook's list of outputs current.
type stopPlan struct {
	mu sync.Mutex
	// config and owed are what the saved list was made from.
	config *config.Config
	owed   []string
}

// planForCrash adds what is owed and would not be stopped anyway: what has left the config, or is essential or undecided.
func (d *Daemon) planForCrash() {
	owed := slices.DeleteFunc(d.Hub.Engine.Owed(), func(u reconcile.Unit) bool {
		return !u.Device.Essential && !u.Device.Undecided && d.isConfigured(u)
	})
	d.logError("saving the stop hook's list of outputs", d.savePlan(owed))
}

// followUndecided lists an undecided device as soon as its start is under way, and not only at the next round.
func (d *Daemon) followUndecided(ctx context.Context) {
	undecided := func(u reconcile.Unit) bool { return u.Device.Undecided }
	for cursor := d.Hub.Journal.Head(); ; {
		if !slices.ContainsFunc(d.Hub.Config().House.Units, undecided) {
			if clock.Sleep(ctx, time.Second) != nil {
				return
			}
			cursor = d.Hub.Journal.Head()
			continue
		}
		items, err := d.Hub.Journal.Next(ctx, cursor)
		if err != nil {
			return // the rounds go on
		}
		cursor = items[len(items)-1].Cursor
		d.planForCrash()
	}
}

func (d *Daemon) isConfigured(u reconcile.Unit) bool {
	return slices.ContainsFunc(d.Hub.Config().House.Units, func(other reconcile.Unit) bool {
		return other.Device.ID == u.Device.ID && other.Wiring == u.Wiring
	})
}

// handOver leaves the stop hook what the shutdown could not shut.
func (d *Daemon) handOver() {
	owed := d.Hub.Engine.Owed()
	for _, u := range owed {
		d.log.Error("a shut-off is still owed, and is left to the stop hook and the next start", "device", u.Device.ID)
	}
	if err := d.savePlan(owed); err != nil && len(owed) > 0 {
		d.unfinished = fmt.Errorf("a shut-off is still owed, and the stop hook cannot be told: %w", err)
	}
}

// Unfinished says, after Stop, why the exit must not count as clean. The stop hook then stops everything.
func (d *Daemon) Unfinished() error { return d.unfinished }

func (d *Daemon) savePlan(owed []reconcile.Unit) error {
	var names []string
	for _, u := range owed {
		names = append(names, u.Device.ID+" "+u.Wiring)
	}
	d.plan.mu.Lock()
	defer d.plan.mu.Unlock()
	cfg := d.Hub.Config()
	if d.opts.Simulate || (cfg == d.plan.config && slices.Equal(names, d.plan.owed)) {
		return nil
	}
	d.plan.config, d.plan.owed = cfg, names
	inForce := *cfg
	inForce.MQTT = d.opts.Config.MQTT // a reload does not change the broker
	plan := stophook.NewPlan(&inForce, owed...)
	err := plan.Save(cfg.DataDir)
	if dir := os.Getenv(stophook.RunDirVariable); dir != "" {
		err = errors.Join(err, plan.Save(dir))
	}
	return err
}
