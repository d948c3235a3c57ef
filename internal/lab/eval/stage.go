package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"readback/devices"
	"readback/drivers/virtual"
	"readback/internal/config"
	"readback/internal/lab/rig"
)

// prop is a virtual device that remembers being written to, and can be put in any state between cases.
type prop struct {
	device  devices.Device
	initial devices.State

	mu      sync.Mutex
	driver  *virtual.Driver
	written bool
}

func (p *prop) reset(setup devices.State) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.driver, p.written = virtual.New(virtual.Config{State: p.device.After(p.initial, setup)}, p.device), false
}

func (p *prop) current() (driver *virtual.Driver, written bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.driver, p.written
}

func (*prop) Start(func(devices.Observation)) error { return nil }

func (*prop) Close() error { return nil }

func (p *prop) Write(ctx context.Context, cmd devices.Command) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.written = true
	return p.driver.Write(ctx, cmd)
}

func (p *prop) Read(ctx context.Context) (devices.Observation, error) {
	driver, _ := p.current()
	return driver.Read(ctx)
}

// stage is a whole gateway whose devices are one home's props.
type stage struct {
	*rig.Rig
	home  *home
	dir   string
	props map[string]*prop
	// disturbed are the devices that are not in their initial state.
	disturbed map[string]devices.State
}

func openStage(h *home, opts Options) (*stage, error) {
	dir, err := os.MkdirTemp("", "readback-eval-")
	if err != nil {
		return nil, err
	}
	s := &stage{home: h, dir: dir, props: map[string]*prop{}, disturbed: map[string]devices.State{}}
	if err := s.start(opts); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *stage) start(opts Options) error {
	cfg, err := s.home.config(s.dir)
	if err != nil {
		return devices.Errorf(devices.ErrInvalid, "the home %s: %v", s.home.name, err)
	}
	for i, unit := range cfg.House.Units {
		p := &prop{device: unit.Device, initial: s.home.devices[i].State}
		p.reset(nil)
		s.props[unit.Device.ID] = p
	}
	if s.Rig, err = rig.New(cfg, nil); err != nil {
		return err
	}
	if opts.Transport != nil {
		cfg.LLM, s.Options.ModelTransport = opts.LLM, opts.Transport
	}
	s.Options.WrapDriver = func(d devices.Device, _ devices.Driver) devices.Driver { return s.props[d.ID] }
	return s.Start()
}

func (s *stage) close() (err error) {
	if s.Rig != nil {
		err = s.Close()
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

// set puts every device in its initial state but for the setup, and lets the gateway see that.
func (s *stage) set(ctx context.Context, c devices.Caller, setup map[string]devices.State) error {
	maps.Copy(s.disturbed, setup)
	for id := range s.disturbed {
		s.props[id].reset(setup[id])
		if _, err := s.Hub.Engine.Read(ctx, c, id); err != nil {
			return err
		}
	}
	clear(s.disturbed)
	maps.Copy(s.disturbed, setup)
	return nil
}

// written returns the true state of each device that has had a command since set.
func (s *stage) written() map[string]devices.State {
	states := map[string]devices.State{}
	for id, p := range s.props {
		if driver, written := p.current(); written {
			truth, _ := driver.Read(context.Background()) // only an ended context fails it
			states[id], s.disturbed[id] = truth.State, nil
		}
	}
	return states
}

// config gives the home virtual devices and the loosest limits, so that only understanding is scored.
func (h *home) config(dir string) (*config.Config, error) {
	type driver struct {
		Type  string        `json:"type"`
		State devices.State `json:"state,omitempty"`
	}
	type limits struct {
		MaxOn string `json:"max_on,omitempty"`
		Rate  string `json:"rate,omitempty"`
	}
	type entry struct {
		homeDevice
		Driver            driver `json:"driver"`
		Safety            limits `json:"safety,omitzero"`
		ObstructionSensor bool   `json:"obstruction_sensor,omitempty"`
	}
	var file struct {
		Devices []entry `json:"devices"`
	}
	for _, d := range h.devices {
		e := entry{homeDevice: d, Driver: driver{"virtual", d.State}}
		e.State = nil
		switch d.Kind {
		case devices.Valve, devices.Motor:
			e.Safety.MaxOn = "none"
		case devices.Dispenser:
			e.Safety.Rate, e.Driver.State = "1000/1s", devices.State{devices.Dispensed: devices.Number(0)}.With(d.State)
		case devices.Cover:
			e.ObstructionSensor = devices.Device{Kind: d.Kind, Class: d.Class}.IsDoor()
		}
		file.Devices = append(file.Devices, e)
	}
	data, err := json.Marshal(file)
	if err != nil {
		return nil, fmt.Errorf("writing its config: %w", err)
	}
	return config.Parse(filepath.Join(dir, homesFile), data, config.Options{Simulated: true})
}
