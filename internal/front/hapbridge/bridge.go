// Package hapbridge shows the house in Apple Home. It only translates to and from the hub's operations.
//
// It takes its services and characteristics from brutella/hap, and serves them through hapconn:
// that library's own server has faults in pairing and encryption that cannot be mended from outside.
package hapbridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"readback/devices"
	"readback/internal/clock"
	"readback/internal/config"
	"readback/internal/hub"
	"readback/internal/store/journal"
	"readback/internal/transport/hapconn"
	"readback/reconcile"
)

const (
	callerName = "homekit"
	// pause is the wait after a failure, and for a reloaded config to follow its notice.
	pause = time.Second
)

// Bridge is a running HomeKit bridge.
type Bridge struct {
	hub      *hub.Hub
	store    *store
	listener net.Listener
	ctx      context.Context
	cancel   context.CancelFunc
	work     sync.WaitGroup
	// announce is nudged when the mDNS record has changed.
	announce chan struct{}

	// arranged is the config that the tiles were made from.
	arranging sync.Mutex
	arranged  atomic.Pointer[config.Config]
	// section is the homekit section in force.
	section atomic.Pointer[config.HomeKit]

	mu       sync.Mutex
	tiles    []*tile
	byDevice map[string]*tile
	points   map[hapconn.ID]*point
	sessions []*session
	window   window
}

// Start serves a hub whose config has a homekit section. It owns the listener, and announces nothing.
func Start(h *hub.Hub, listener net.Listener) (*Bridge, error) {
	b := &Bridge{hub: h, listener: listener, announce: make(chan struct{}, 1)}
	cursor := h.Journal.Head()
	var err error
	if b.store, err = openStore(filepath.Join(h.Config().DataDir, "homekit", "bridge.json")); err == nil {
		err = b.arrange()
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	if !b.paired() {
		b.openWindow()
	}
	b.ctx, b.cancel = context.WithCancel(context.Background())
	b.work.Go(b.accept)
	b.work.Go(func() { b.follow(cursor) })
	return b, nil
}

// Stop ends every session. Writes under way go on.
func (b *Bridge) Stop() {
	b.cancel()
	_ = b.listener.Close() // it only ends accept
	b.work.Wait()
}

func (b *Bridge) caller() devices.Caller {
	return devices.Caller{Name: callerName, Role: devices.Remote, Via: callerName, Rights: b.section.Load().Rights()}
}

// follow keeps the tiles up with the house.
func (b *Bridge) follow(cursor int64) {
	for b.ctx.Err() == nil {
		items, err := b.hub.Journal.Next(b.ctx, cursor)
		if err != nil {
			b.rest()
		}
		for _, item := range items {
			cursor = item.Cursor
			b.take(item)
		}
		// The engine tells of a reload just before the hub has the new config.
		if slices.ContainsFunc(items, func(item journal.Item) bool { return item.House }) {
			b.rearrange()
			time.AfterFunc(pause, b.rearrange)
		}
	}
}

func (b *Bridge) rest() {
	_ = clock.Sleep(b.ctx, pause)
}

func (b *Bridge) take(item journal.Item) {
	b.mu.Lock()
	defer b.mu.Unlock()
	t := b.byDevice[item.Status]
	switch r := item.Receipt; {
	case item.House:
		for _, each := range b.tiles {
			b.refresh(each)
		}
	case item.Event != nil:
		if t = b.byDevice[item.Event.Device]; t != nil {
			t.failed = t.failed && !item.Event.Changes[devices.Temperature].To.IsZero() // a room's drift mends nothing
			b.publishPress(t, *item.Event)
		}
	case r != nil && r.Outcome.Final() && !r.DryRun:
		if t = b.byDevice[r.Device]; t != nil {
			t.noteOutcome(*r)
		}
	}
	if t != nil {
		b.refresh(t)
	}
}

// refresh brings a tile up to date and tells subscribers what changed. The lock must be held.
func (b *Bridge) refresh(t *tile) {
	if t.device.ID != "" {
		status, err := b.hub.Engine.Device(devices.Caller{}, t.device.ID)
		if err != nil {
			status = devices.Status{} // it has just left the config
		}
		now, _ := b.hub.Engine.Now()
		t.observe(status, now)
	}
	for _, p := range t.points {
		if p.update() {
			b.publish(p)
		}
	}
}

// publish sends a point's value to its subscribers, unless it is not known. The lock must be held.
func (b *Bridge) publish(p *point) {
	if p.readable() != hapconn.OK {
		return
	}
	for _, s := range b.sessions {
		s.queue(hapconn.Value{ID: p.id, Value: p.value})
	}
}

func (b *Bridge) rearrange() {
	if b.ctx.Err() != nil || b.arranged.Load() == b.hub.Config() {
		return
	}
	if err := b.arrange(); err != nil {
		b.hub.Log.Error("the HomeKit bridge keeps its old accessories, as the new ones cannot be stored", "error", err)
	}
}

// arrange makes the tiles that the config asks for.
func (b *Bridge) arrange() error {
	b.arranging.Lock()
	defer b.arranging.Unlock()
	cfg := b.hub.Config()
	if b.arranged.Swap(cfg) == cfg {
		return nil
	}
	section := b.adopt(cfg.HomeKit)
	shown := slices.DeleteFunc(slices.Clone(cfg.House.Units), func(u reconcile.Unit) bool { return !section.Shows(u.Device) })
	state := b.store.get()
	slots := state.slotsFor(shown, cfg.House.Units)
	tiles := []*tile{bridgeTile(section.Name, state.Identity.ID)}
	for _, unit := range shown {
		tiles = append(tiles, deviceTile(unit, slots[unit.Device.ID]))
	}
	slices.SortFunc(tiles, func(a, b *tile) int { return cmp.Compare(a.Id, b.Id) })
	layout := layoutOf(tiles)
	if layout != state.Layout || !maps.Equal(slots, state.Slots) {
		if err := b.store.update(func(s *saved) error {
			if s.Slots = slots; s.Layout != layout {
				s.Layout, s.ConfigNumber = layout, s.ConfigNumber%65535+1
			}
			return nil
		}); err != nil {
			return err
		}
	}
	b.install(tiles)
	b.reannounce()
	return nil
}

// adopt puts a reloaded section in force. Without one the tiles stay, and lose their right to write.
func (b *Bridge) adopt(section *config.HomeKit) *config.HomeKit {
	old := b.section.Load()
	if old != nil && (section == nil || section.Listen != old.Listen || section.Name != old.Name || !slices.Equal(section.Interfaces, old.Interfaces)) {
		b.hub.Log.Warn("removing homekit, or changing its listen, name or interfaces, takes full effect at the next start")
	}
	if section == nil {
		withdrawn := *old
		withdrawn.ReadOnly, section = true, &withdrawn
	}
	b.section.Store(section)
	return section
}

func (b *Bridge) install(tiles []*tile) {
	b.mu.Lock()
	defer b.mu.Unlock()
	old, oldPoints := b.byDevice, b.points
	b.tiles, b.byDevice, b.points = tiles, map[string]*tile{}, map[hapconn.ID]*point{}
	for _, t := range tiles {
		if before := old[t.device.ID]; before != nil && before.device.Kind == t.device.Kind {
			t.memory = before.memory
		}
		if t.device.ID != "" {
			b.byDevice[t.device.ID] = t
		}
		for _, p := range t.points {
			if b.points[p.id] = p; oldPoints[p.id] != nil {
				p.value = oldPoints[p.id].value
			}
		}
		b.refresh(t)
	}
}

func layoutOf(tiles []*tile) string {
	var text []byte
	for _, t := range tiles {
		text = fmt.Appendln(text, t.Id, t.Name(), t.Info.Model.Value(), t.Info.SerialNumber.Value())
		for _, p := range t.points {
			text = fmt.Appendln(text, p.id, p.Permissions, p.MinVal, p.MaxVal)
		}
	}
	return fingerprint(text)
}
