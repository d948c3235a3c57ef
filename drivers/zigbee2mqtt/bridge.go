package zigbee2mqtt

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

const (
	// maxList bounds the bridge's lists, which hold every device's full definition.
	maxList = 16 << 20
	// The bridge replays its cache when it starts, and 30 seconds after Home Assistant has.
	// replayLasts allows for a slow bridge, and birthDelay for a fast clock.
	replayLasts = 20 * time.Second
	birthDelay  = 25 * time.Second
	// provokesFor is how long the bridge may take over a command or a question.
	provokesFor = 12 * time.Second
)

// Bridge is what the drivers of one Zigbee2MQTT instance share. It listens while any of them is started.
type Bridge struct {
	bus  drivers.Bus
	base string
	// Polls wait in a lane of their own, so that they do not delay the check of a write.
	polls, checks lane

	mu      sync.Mutex
	drivers map[*Driver]bool
	cancels []func()
	offline bool
	// epoch counts the bridge's wills. Each comes with a start or a reconnect, so messages may have been missed before it.
	epoch int
	// askedAt is when each device was last sent a command or a question, which makes the bridge repeat its cache.
	askedAt map[string]time.Time
	// startedAt and bornAt are when the two replays may begin.
	startedAt, bornAt time.Time
	nodes             map[string]node
	settings          *settings
	groups            []group
	batches           map[string]*batch
}

// NewBridge returns the bridge under a base topic, without I/O.
func NewBridge(bus drivers.Bus, base string) *Bridge {
	return &Bridge{
		bus: bus, base: base, polls: newLane(), checks: newLane(),
		drivers: map[*Driver]bool{}, batches: map[string]*batch{}, askedAt: map[string]time.Time{},
	}
}

func (b *Bridge) join(d *Driver) (leave func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.drivers[d] = true; len(b.drivers) == 1 {
		for _, name := range []string{"info", "devices", "groups", "state", "event"} {
			b.cancels = append(b.cancels, b.bus.Subscribe(b.base+"/bridge/"+name, b.receive))
		}
		b.cancels = append(b.cancels, b.bus.Subscribe("homeassistant/status", b.noteBirth))
	}
	return func() {
		b.mu.Lock()
		var cancels []func()
		if delete(b.drivers, d); len(b.drivers) == 0 {
			cancels, b.cancels = b.cancels, nil
		}
		b.mu.Unlock()
		for _, cancel := range cancels {
			cancel()
		}
	}
}

func (b *Bridge) receive(m drivers.Message) {
	understood := len(m.Payload) == 0
	if !understood && len(m.Payload) <= maxList {
		switch m.Topic[strings.LastIndexByte(m.Topic, '/')+1:] {
		case "info":
			understood = b.noteSettings(m.Payload)
		case "devices":
			understood = b.noteNodes(m.Payload)
		case "groups":
			understood = b.noteGroups(m.Payload)
		case "state":
			understood = b.noteState(m)
		case "event":
			understood = b.noteEvent(m)
		}
	}
	if !understood {
		b.bus.Ignored(m.Topic)
	}
}

// isOnline reads {"state":"online"}, or the bare word of older bridges.
func isOnline(payload []byte) (online, understood bool) {
	word := string(payload)
	if fields, ok := talk.Parse(payload); ok {
		word = fields.Text("state")
	}
	return word == "online", word == "online" || word == "offline"
}

func (b *Bridge) noteState(m drivers.Message) bool {
	online, understood := isOnline(m.Payload)
	if !understood {
		return false
	}
	b.mu.Lock()
	b.epoch++
	if b.offline = !online; online && !m.Retained {
		b.startedAt = time.Now()
	}
	b.mu.Unlock()
	for _, d := range b.started() {
		d.reportLink()
	}
	return true
}

func (b *Bridge) noteBirth(m drivers.Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if string(m.Payload) == "online" && !m.Retained {
		b.bornAt = time.Now().Add(birthDelay)
	}
}

// noteEvent spots the announcement that a device makes when it gets power.
func (b *Bridge) noteEvent(m drivers.Message) bool {
	var event struct {
		Type string `json:"type"`
		Data struct {
			Name string `json:"friendly_name"`
		} `json:"data"`
	}
	if json.Unmarshal(m.Payload, &event) != nil {
		return false
	}
	for _, d := range b.started() {
		if event.Type == "device_announce" && event.Data.Name == d.cfg.Topic && !m.Retained {
			d.noteTimerLost()
			d.listener.Report(devices.Observation{Link: devices.Rebooted})
		}
	}
	return true
}

func (b *Bridge) started() []*Driver {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Keys(b.drivers))
}

func (b *Bridge) noteAsked(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.askedAt[name] = time.Now()
}

// circumstances are what the bridge knows of why a device's message may have come.
type circumstances struct {
	epoch int
	// provoked is true if it may answer a command or a question.
	provoked bool
	// replay is when the replay that may be under way began.
	replay time.Time
}

func (b *Bridge) circumstances(name string) circumstances {
	replay := b.replay()
	b.mu.Lock()
	defer b.mu.Unlock()
	return circumstances{b.epoch, time.Since(b.askedAt[name]) < provokesFor, replay}
}

func (b *Bridge) isOffline() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.offline
}

// recentStart is when the bridge started, or zero once its replay is over.
func (b *Bridge) recentStart() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return choose(time.Since(b.startedAt) < replayLasts, b.startedAt, time.Time{})
}

// replay is when the replay that may be under way began, or zero if there is none.
func (b *Bridge) replay() (began time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, at := range []time.Time{b.startedAt, b.bornAt} {
		if since := time.Since(at); since >= 0 && since < replayLasts && at.After(began) {
			began = at
		}
	}
	return began
}
