package shelly

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// gen2 drives Gen2 and later, whose replies name the request that they answer.
type gen2 struct {
	cfg    Config
	device devices.Device
	bus    drivers.Bus
	// source is new for each driver, so that no reply to an earlier process can match.
	source   string
	listener talk.Listener
	door     talk.Door

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan reply
	// timer is the last toggle_after, which runs out at timerEnds.
	timer     float64
	timerEnds time.Time
}

func newGen2(cfg Config, d devices.Device, bus drivers.Bus) *gen2 {
	return &gen2{
		cfg: cfg, device: d, bus: bus, source: "readback-" + strings.ToLower(rand.Text()[:10]),
		door: talk.Door{Travel: cfg.Travel.Std(), SeesOpen: cfg.OpenInput != nil}, waiting: map[int64]chan reply{},
	}
}

// Start implements devices.Driver.
func (d *gen2) Start(report func(devices.Observation)) error {
	d.listener.Open(report)
	d.listener.Listen(d.bus, d.source+"/rpc", d.receiveReply)
	d.listener.Listen(d.bus, d.cfg.Topic+"/events/rpc", d.receiveNotification)
	for _, name := range d.components() {
		d.listener.Listen(d.bus, d.cfg.Topic+"/status/"+name, func(m drivers.Message) bool {
			status, ok := talk.Parse(m.Payload)
			return d.notice(status, m.Retained) && ok
		})
	}
	listenOnline(&d.listener, d.bus, d.cfg, func() {})
	return nil
}

// listenOnline follows the will, except of a device that is offline whenever it sleeps.
func listenOnline(l *talk.Listener, bus drivers.Bus, cfg Config, reconnected func()) {
	if cfg.Sleepy {
		return
	}
	l.Listen(bus, cfg.Topic+"/online", func(m drivers.Message) bool {
		word := string(m.Payload)
		if word != "true" && word != "false" {
			return false
		}
		obs := talk.Link(word == "true", m)
		if obs.Link == devices.Rebooted {
			reconnected()
		}
		l.Report(obs)
		return true
	})
}

// Close implements devices.Driver.
func (d *gen2) Close() error { return d.listener.Close() }

// components names those that hold the device's state.
func (d *gen2) components() []string {
	if !d.device.OneShot() {
		return []string{fmt.Sprintf("%s:%d", d.cfg.Component, d.cfg.Channel)}
	}
	var names []string
	for _, input := range []*int{d.cfg.ClosedInput, d.cfg.OpenInput, d.cfg.CounterInput} {
		if input != nil {
			names = append(names, fmt.Sprint("input:", *input))
		}
	}
	return names
}

func (d *gen2) receiveNotification(m drivers.Message) bool {
	frame, ok := talk.Parse(m.Payload)
	if !ok || !d.cfg.isFrom(frame.Text("src")) {
		return false
	}
	if method := frame.Text("method"); method != "NotifyStatus" && method != "NotifyFullStatus" {
		return true
	}
	if percent, ok := frame.Between("params.devicepower:0.battery.percent", 0, 100); ok {
		d.listener.Report(devices.Observation{Battery: &percent})
	}
	understood := true
	for _, name := range d.components() {
		status, _ := talk.Field[talk.Object](frame, "params."+name)
		understood = d.notice(status, m.Retained) && understood
	}
	return understood
}

// notice takes a status that came unasked, which may hold only what has changed.
func (d *gen2) notice(status talk.Object, retained bool) (understood bool) {
	if d.device.OneShot() {
		if status != nil {
			d.listener.Report(devices.Observation{Evidence: devices.Assumed})
		}
		return true
	}
	state, moving := d.decode(status)
	switch state = talk.Known(state); {
	case d.cfg.Sleepy && !retained && len(state) > 0:
		d.listener.Report(devices.Observation{State: state, Evidence: devices.Reported})
	case len(state) > 0 || moving:
		d.listener.Report(devices.Observation{State: state, Evidence: devices.Assumed})
	}
	key := "output"
	switch d.device.Kind {
	case devices.Sensor:
		key = d.cfg.Sensor
	case devices.Thermostat:
		key = "target_C"
	}
	return status[key] == nil || !state[d.device.Properties[0].Name].IsZero()
}

// Read implements devices.Driver.
func (d *gen2) Read(ctx context.Context) (devices.Observation, error) {
	switch {
	case d.device.Traits.OneWay || d.cfg.Sleepy:
		return devices.Observation{}, devices.ErrNoRead
	case d.device.Traits.Pulsed:
		return d.readDoor(ctx)
	case d.cfg.CounterInput != nil && d.device.Kind == devices.Dispenser:
		count, err := readInput[float64](ctx, d, *d.cfg.CounterInput, "counts.total")
		return devices.Observation{State: devices.State{devices.Dispensed: devices.Number(count)}, Evidence: devices.Witnessed, Time: time.Now()}, err
	}
	status, err := d.status(ctx, d.cfg.Component, d.cfg.Channel)
	if err != nil {
		return devices.Observation{}, err
	}
	obs := devices.Observation{Evidence: devices.Reported, Time: time.Now()}
	if len(d.device.Properties) == 0 {
		return obs, nil
	}
	obs.State, obs.Moving = d.decode(status)
	obs.State = talk.Known(obs.State)
	// A cover that is not calibrated knows its ends only.
	if obs.State[d.device.Properties[0].Name].IsZero() && (d.cfg.Component != "cover" || status.Text("state") == "") {
		return devices.Observation{}, errors.New("the device's answer holds no usable value")
	}
	duration, _ := status.Number("timer_duration")
	d.mu.Lock()
	defer d.mu.Unlock()
	obs.TimerArmed = duration > 0 && d.timer > 0 && math.Abs(duration-d.timer) <= 1
	return obs, nil
}

func (d *gen2) readDoor(ctx context.Context) (devices.Observation, error) {
	shut, err := readInput[bool](ctx, d, *d.cfg.ClosedInput, "state")
	var open bool
	if err == nil && d.cfg.OpenInput != nil {
		open, err = readInput[bool](ctx, d, *d.cfg.OpenInput, "state")
	}
	if err != nil {
		return devices.Observation{}, err
	}
	return d.door.Judge(shut, open), nil
}

func readInput[T any](ctx context.Context, d *gen2, input int, path string) (T, error) {
	status, err := d.status(ctx, "input", input)
	value, ok := talk.Field[T](status, path)
	if err == nil && !ok {
		err = fmt.Errorf("input %d has no %s; check its type on the device", input, path)
	}
	return value, err
}

var gen2Light = lightKeys{level: "brightness", kelvin: "ct", rgb: [3]string{"rgb.0", "rgb.1", "rgb.2"}, whiteMode: "cct"}

func (d *gen2) decode(status talk.Object) (state devices.State, moving bool) {
	state = devices.State{}
	switch d.device.Kind {
	case devices.Cover:
		word := status.Text("state")
		if at, ok := status.Between("current_pos", 0, 100); ok {
			state[devices.Position] = devices.Number(at)
		} else if word == "open" || word == "closed" {
			state[devices.Position] = devices.Number(100 * devices.Bool(word == "open").Number())
		}
		if tilt, ok := status.Between("slat_pos", 0, 100); ok && d.device.Has(devices.Tilt) {
			state[devices.Tilt] = devices.Number(tilt)
		}
		return state, word == "opening" || word == "closing" || word == "calibrating"
	case devices.Thermostat:
		d.decodeThermostat(status, state)
	case devices.Sensor:
		// A meter that has failed goes on showing numbers.
		if strings.Contains(string(status["errors"]), "failure") {
			break
		}
		if value, _ := talk.Field[devices.Value](status, d.cfg.Sensor); value.Type() == d.device.Properties[0].Type {
			if state[devices.Measured] = value; d.cfg.Invert && value.Type() == devices.TypeBool {
				state[devices.Measured] = devices.Bool(!value.Bool())
			}
		}
		if total, ok := status.Number(d.cfg.Total); ok && d.cfg.Total != "" {
			if strings.Contains(d.cfg.Total, "energy") {
				total /= 1000 // watt hours
			}
			state[devices.Total] = devices.Number(total)
		}
	default:
		if on, ok := talk.Field[bool](status, "output"); ok {
			state[d.device.Properties[0].Name] = devices.Bool(on != d.cfg.Invert)
		}
		gen2Light.decode(d.device, status, state)
	}
	return state, false
}
