package shelly

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

const (
	// backlogLasts is how long after connecting a device may still send what it queued while it was away.
	backlogLasts = 5 * time.Second
	// oldestPress is the age, by the device's clock, from which such a press is not live.
	oldestPress = 5 * time.Second
	// stampsKept is how many of the latest presses are known again by their time.
	stampsKept = 32
	// wakeGap is how close to a press a Gen1 button on batteries says why it woke.
	wakeGap = 2 * time.Second
)

var (
	gen2Presses = map[string]string{
		"single_push": devices.PressSingle, "double_push": devices.PressDouble, "triple_push": devices.PressTriple, "long_push": devices.PressHold,
	}
	gen1Presses = map[string]string{
		"S": devices.PressSingle, "SS": devices.PressDouble, "SSS": devices.PressTriple, "L": devices.PressHold, "SL": "short_long", "LS": "long_short",
	}
)

// button is an input of any generation. It implements devices.Driver.
type button struct {
	cfg      Config
	bus      drivers.Bus
	listener talk.Listener

	mu sync.Mutex
	// connectedAt is when a Gen2 device last connected, and latest are its latest presses.
	connectedAt time.Time
	latest      []inputEvent
	// count is the event_cnt that Gen1 last told, or nil if a press may have been missed since.
	count *float64
	// doubtful is the press that came without a count to compare with, and wokeAt is when a finger last woke the device.
	doubtful           devices.Observation
	doubtfulAt, wokeAt time.Time
}

type inputEvent struct {
	Component string  `json:"component"`
	Event     string  `json:"event"`
	Stamp     float64 `json:"ts"`
	// Key counts from 0 on a remote with several.
	Key int `json:"idx"`
}

// Start implements devices.Driver.
func (b *button) Start(report func(devices.Observation)) error {
	b.listener.Open(report)
	if b.cfg.Gen != 1 {
		listenOnline(&b.listener, b.bus, b.cfg, b.connected)
		b.listener.Listen(b.bus, b.cfg.Topic+"/events/rpc", b.receiveEvents)
		return nil
	}
	if b.cfg.Sleepy {
		b.listener.Listen(b.bus, b.cfg.Topic+"/sensor/act_reasons", b.receiveWake)
	} else {
		b.listener.Listen(b.bus, b.cfg.Topic+"/online", b.receiveWill)
	}
	b.listener.Listen(b.bus, fmt.Sprint(b.cfg.Topic, "/input_event/", b.cfg.Channel), b.receiveCount)
	if !b.cfg.Sleepy {
		go b.askForCount()
	}
	return nil
}

// Write implements devices.Driver.
func (*button) Write(context.Context, devices.Command) error {
	return fmt.Errorf("%w: a button takes no command", devices.ErrNotSent)
}

// Read implements devices.Driver.
func (*button) Read(context.Context) (devices.Observation, error) {
	return devices.Observation{}, devices.ErrNoRead
}

// Close implements devices.Driver.
func (b *button) Close() error { return b.listener.Close() }

func (b *button) connected() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.connectedAt = time.Now()
}

func (b *button) receiveEvents(m drivers.Message) bool {
	frame, ok := talk.Parse(m.Payload)
	if !ok || !b.cfg.isFrom(frame.Text("src")) {
		return false
	}
	if frame.Text("method") != "NotifyEvent" {
		return true
	}
	events, _ := talk.Field[[]inputEvent](frame, "params.events")
	for _, e := range events {
		press := gen2Presses[e.Event]
		if press == "" || e.Component != fmt.Sprint(b.cfg.Component, ":", b.cfg.Channel) || !b.isLive(e) {
			continue
		}
		if e.Key > 0 {
			press = fmt.Sprint(e.Key+1, "_", press)
		}
		b.listener.Report(talk.Press(press, m))
	}
	return true
}

// isLive is false for a second delivery, and for a press from the time that the device was away.
// The clocks are compared only just after it has connected, so that a wrong one does not silence the button.
func (b *button) isLive(e inputEvent) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	exact := e.Stamp != math.Trunc(e.Stamp) // two presses may share a whole second
	if exact && slices.Contains(b.latest, e) {
		return false
	}
	b.latest = append(b.latest[max(len(b.latest)-stampsKept+1, 0):], e)
	return time.Since(b.connectedAt) > backlogLasts || time.Since(time.UnixMilli(int64(e.Stamp*1000))) < oldestPress
}

// receiveWill also hears the retained will each time that the gateway itself has connected anew.
func (b *button) receiveWill(m drivers.Message) bool {
	word := string(m.Payload)
	if word != "true" && word != "false" {
		return false
	}
	b.mu.Lock()
	b.count = nil
	b.mu.Unlock()
	b.listener.Report(talk.Link(word == "true", m))
	if word == "true" {
		go b.askForCount()
	}
	return true
}

func (b *button) askForCount() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = b.bus.Publish(ctx, b.cfg.Topic+"/command", []byte("update")) // it also repeats the count by itself
}

// receiveCount takes Gen1's last press, which it repeats with its state. Only a new count makes it news.
func (b *button) receiveCount(m drivers.Message) bool {
	fields, _ := talk.Parse(m.Payload)
	count, ok := fields.Number("event_cnt")
	if !ok {
		return false
	}
	press := talk.Press(gen1Presses[fields.Text("event")], m)
	b.mu.Lock()
	switch {
	case b.count != nil && *b.count == count:
		press = devices.Observation{}
	case b.count == nil && time.Since(b.wokeAt) > wakeGap:
		b.doubtful, b.doubtfulAt, press = press, time.Now(), devices.Observation{}
	}
	b.count = &count
	b.mu.Unlock()
	b.listener.Report(press)
	return true
}

// receiveWake saves the first press after a start, for which no earlier count can be had from a device that sleeps.
func (b *button) receiveWake(m drivers.Message) bool {
	var reasons []string
	ok := json.Unmarshal(m.Payload, &reasons) == nil
	if m.Retained || !slices.Contains(reasons, "button") {
		return ok
	}
	var press devices.Observation
	b.mu.Lock()
	if time.Since(b.doubtfulAt) <= wakeGap {
		press = b.doubtful
	}
	b.wokeAt, b.doubtful = time.Now(), devices.Observation{}
	b.mu.Unlock()
	b.listener.Report(press)
	return true
}

func (c Config) withButtonDefaults(model string) Config {
	c.Component = cmp.Or(c.Component, "input")
	c.Sleepy = c.Sleepy || model == "button1"
	return c
}
