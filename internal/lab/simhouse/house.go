// Package simhouse builds the simulated house that a config describes.
package simhouse

import (
	"fmt"
	"slices"
	"sync"

	"readback/devices"
	"readback/internal/catalog"
	"readback/reconcile"
	"readback/simulators"
)

// House is a body and its firmware for each device, with the plumbing between them.
type House struct {
	Env *catalog.SimEnv

	bodies map[string]*simulators.Body
	order  []*simulators.Body
	stops  []func()
	// plumbing keeps two changes at once from leaving a witness with the older one.
	plumbing sync.Mutex
}

// Start brings the house to life on a wire. Everything is off, shut and locked, and essential
// devices are on, unless initial says otherwise.
func Start(house reconcile.House, wire simulators.Wire, initial map[string]devices.State) (*House, error) {
	h := &House{Env: &catalog.SimEnv{Wire: wire}, bodies: map[string]*simulators.Body{}}
	for _, u := range house.Units {
		if err := h.add(u, initial[u.Device.ID]); err != nil {
			h.Close()
			return nil, fmt.Errorf("simulating %s: %w", u.Device.ID, err)
		}
	}
	h.plumb(house)
	return h, nil
}

func (h *House) add(u reconcile.Unit, initial devices.State) error {
	d, state := u.Device, devices.State{}
	if power := d.Kind.Power(); d.Essential && power != "" {
		state = d.After(state, devices.State{power: devices.Bool(true)})
	}
	wiring, err := catalog.Decode(u.Wiring)
	if err != nil {
		return err
	}
	body := simulators.NewBody(d, state.With(initial))
	stop, err := wiring.Simulate(h.Env, body)
	if err == nil && stop != nil {
		h.bodies[d.ID], h.order, h.stops = body, append(h.order, body), append(h.stops, stop, body.Close)
	}
	return err
}

// Body returns a simulated device.
func (h *House) Body(id string) (*simulators.Body, error) {
	if body := h.bodies[id]; body != nil {
		return body, nil
	}
	return nil, devices.Errorf(devices.ErrNotFound, "there is no simulated device %.60q", id)
}

// Bodies lists the simulated devices in config order.
func (h *House) Bodies() []*simulators.Body { return slices.Clone(h.order) }

// Close stops every simulator.
func (h *House) Close() {
	for _, stop := range h.stops {
		stop()
	}
}
