// Package panel runs the pins that belong to the gateway as a whole:
// the heartbeat for a watchdog relay, and the emergency-stop button.
package panel

import (
	"context"
	"errors"
	"sync"
	"time"

	pins "periph.io/x/conn/v3/gpio"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/gpio"
	"readback/internal/clock"
	"readback/internal/config"
	"readback/internal/hub"
)

const (
	retryEvery = 5 * time.Second
	// lookEvery is how soon a button that is still held latches the stop again after a resume.
	lookEvery = 250 * time.Millisecond
)

// Start works the pins until stop is called. A pin that fails is told of, and tried again.
func Start(h *hub.Hub, cfg config.GPIO, board drivers.Board) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	p := &panel{hub: h, board: board}
	if cfg.Heartbeat != nil {
		p.keep(ctx, "The heartbeat pin", func(working func()) error { return p.beat(ctx, *cfg.Heartbeat, working) })
	}
	if cfg.EmergencyStop != nil {
		p.keep(ctx, "The emergency-stop button", func(working func()) error { return p.watch(ctx, *cfg.EmergencyStop, working) })
	}
	return func() {
		cancel()
		p.running.Wait()
	}
}

type panel struct {
	hub     *hub.Hub
	board   drivers.Board
	running sync.WaitGroup
}

// keep runs work again whenever it fails. It tells a person once, until work says that it is working.
func (p *panel) keep(ctx context.Context, what string, work func(working func()) error) {
	p.running.Go(func() {
		for told := false; ctx.Err() == nil; {
			if err := work(func() { told = false }); ctx.Err() == nil && !told {
				told = true
				p.hub.Log.Error(what+" does not work", "error", err)
				_ = p.hub.Engine.Notify(devices.Caller{Name: "gateway"}, what+" does not work: "+err.Error()) // the log has it
			}
			_ = clock.Sleep(ctx, retryEvery)
		}
	})
}

// beat makes edges, not a level, since a dead process can leave a pin at either level.
func (p *panel) beat(ctx context.Context, cfg config.HeartbeatPin, working func()) error {
	line, err := p.board.Output(string(cfg.Pin), pins.Low, false)
	if err != nil {
		return err
	}
	ticker := time.NewTicker(cfg.Every.Std())
	defer ticker.Stop()
	for level := pins.High; ctx.Err() == nil; level = !level {
		// This blocks if the write path is wedged. Its answer does not matter: the shut-offs of a clean stop need power too.
		p.hub.Engine.Ready()
		if err = line.Out(level); err != nil {
			break
		}
		working()
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
	return errors.Join(err, line.Out(pins.Low), line.Close())
}

func (p *panel) watch(ctx context.Context, cfg config.StopButton, working func()) error {
	wiring := gpio.Config{Pin: cfg.Pin, ActiveLow: !cfg.NormallyClosed, Pull: "up"}
	d := devices.Device{Kind: devices.Sensor, Properties: devices.Sensor.Specs()[:1]}
	if err := wiring.Describe(&d); err != nil {
		return err
	}
	button, pressed := gpio.New(wiring, d, p.board), make(chan struct{}, 1)
	note := func(obs devices.Observation) {
		if obs.State[devices.Measured].Bool() {
			select {
			case pressed <- struct{}{}:
			default:
			}
		}
	}
	if err := button.Start(note); err != nil {
		return err
	}
	defer func() { _ = button.Close() }() // an input has nothing to leave undone
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-pressed:
			p.stopHouse(ctx)
		case <-ticker.C:
			obs, err := button.Read(ctx)
			if err != nil && cfg.NormallyClosed && ctx.Err() == nil {
				p.stopHouse(ctx) // such a loop is wired to stop the house when it cannot be shown to be whole
			}
			if err != nil {
				return err
			}
			working()
			if obs.State[devices.Measured].Bool() && p.hub.Engine.Health().EmergencyStop == nil {
				p.stopHouse(ctx)
			}
		}
	}
}

// stopHouse does not wait for the devices. The engine pursues each stop, and alerts if one fails.
func (p *panel) stopHouse(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := p.hub.Engine.EmergencyStop(ctx, devices.Caller{Name: "the button", Role: devices.Remote, Via: "gpio"}); err != nil {
		p.hub.Log.Error("the emergency stop failed", "error", err)
	}
}
