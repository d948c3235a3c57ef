// Package mqttapi is the MQTT front end: verified events and state going out, and requests coming in.
package mqttapi

import (
	"context"
	"encoding/json"
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"time"

	"readback/devices"
	"readback/internal/hub"
	"readback/internal/store/journal"
	"readback/internal/transport/mqttconn"
)

const (
	savedPrefix = "mqtt/"
	savedName   = "publisher"
	// cursorName has the cursor alone, which moves all day, while a large house's topics are many pages.
	cursorName = "cursor"
	// saveEvery bounds both the writes to disk and the duplicates after a crash.
	saveEvery  = 2 * time.Second
	retryAfter = 250 * time.Millisecond
	// maxUnacked keeps a burst within what brokers queue for one client.
	maxUnacked = 512
)

// everyone sees every device. MQTT has no way to tell subscribers apart.
var everyone = devices.Caller{Name: "mqtt"}

// progress is what the publisher remembers across restarts.
type progress struct {
	// Cursor is the last stored item that the broker has acknowledged.
	Cursor int64 `json:"cursor"`
	// Retained lists the topics on which it has left retained messages.
	Retained []string `json:"retained,omitempty"`
}

// State is the retained state of a device.
type State struct {
	State    devices.State    `json:"state"`
	Evidence devices.Evidence `json:"evidence"`
	Time     time.Time        `json:"time"`
}

// Front is the running front end. It has a connection of its own, so that a backlog cannot delay a stop.
type Front struct {
	hub    *hub.Hub
	conn   *mqttconn.Conn
	prefix string
	ctx    context.Context
	cancel context.CancelFunc
	wg     sync.WaitGroup
	// resync asks for all retained messages to be sent again.
	resync   chan struct{}
	requests requests
	rivals   rivals

	// Only the publishing goroutine uses the rest.
	cursor   int64
	progress progress
	// dirty is true while the cursor is not saved.
	dirty    bool
	savedAt  time.Time
	retained map[string]uint64
	seed     maphash.Seed
	// fresh are the devices whose status has been looked at since the present items came.
	fresh   map[string]bool
	unacked []func() error
}

// Start connects and publishes from where the last life left off.
func Start(h *hub.Hub, opts mqttconn.Options) (*Front, error) {
	saved, err := journal.Load[progress](h.Journal, savedPrefix)
	if err != nil {
		return nil, err
	}
	f := &Front{
		hub: h, prefix: h.Config().MQTT.Prefix + "/", progress: saved[savedName], rivals: newRivals(),
		resync: make(chan struct{}, 1), retained: map[string]uint64{}, seed: maphash.MakeSeed(), fresh: map[string]bool{},
	}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	f.progress.Cursor = max(f.progress.Cursor, saved[cursorName].Cursor)
	f.cursor = min(f.progress.Cursor, h.Journal.Head())
	opts.Name, opts.WillTopic = "events", f.prefix+"status"
	opts.OnChange = func(bool) {
		f.askResync()
		wake(f.rivals.connected)
	}
	f.conn = mqttconn.Dial(opts)
	f.conn.Subscribe(f.prefix+rivalTopic, f.hearRival)
	if err := f.listen(); err != nil {
		f.conn.Close()
		return nil, err
	}
	f.wg.Go(f.run)
	f.wg.Go(f.watchRivals)
	return f, nil
}

func (f *Front) askResync() { wake(f.resync) }

func wake(sleeper chan<- struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}

// Stop publishes what is left, for as long as ctx allows, and says goodbye.
func (f *Front) Stop(ctx context.Context) {
	f.requests.mu.Lock()
	f.requests.stopped = true
	f.requests.mu.Unlock()
	f.cancel()
	f.wg.Wait()
	for f.cursor < f.hub.Journal.Head() && f.publishNext(ctx, ctx) == nil {
	}
	f.send(ctx, f.prefix+"status", []byte("offline"), true)
	_ = f.flush() // the broker is gone, and has sent the will
	f.savedAt = time.Time{}
	f.save(ctx)
	f.conn.Close()
}

func (f *Front) run() {
	for stale := true; f.ctx.Err() == nil; {
		select {
		case <-f.resync:
			stale = true
		default:
		}
		var err error
		if stale {
			clear(f.retained)
			err = f.publishHouse(f.ctx)
		}
		if err == nil {
			err = f.follow()
		}
		if stale = err != nil; stale {
			select {
			case <-f.resync:
			case <-time.After(retryAfter):
			case <-f.ctx.Done():
			}
		}
		f.save(f.ctx)
	}
}

// follow publishes the next items, unless a resync or a save comes due first.
func (f *Front) follow() error {
	wait, cancel := context.WithTimeout(f.ctx, saveEvery)
	defer cancel()
	if f.cursor >= f.hub.Journal.Head() {
		go func() {
			select {
			case <-f.resync:
				f.askResync()
				cancel()
			case <-wait.Done():
			}
		}()
	}
	if err := f.publishNext(wait, f.ctx); err != nil && (wait.Err() == nil || f.conn.Problem() != nil) {
		return err
	}
	return nil
}

// publishNext moves the cursor only past what the broker has acknowledged.
func (f *Front) publishNext(wait, ctx context.Context) error {
	items, err := f.hub.Journal.Next(wait, f.cursor)
	if err != nil {
		return err
	}
	clear(f.fresh)
	for _, item := range items {
		if err := f.publish(ctx, item); err != nil {
			return err
		}
	}
	if err := f.flush(); err != nil {
		return err
	}
	for _, item := range items {
		if f.cursor = item.Cursor; item.Stored() {
			f.progress.Cursor, f.dirty = item.Cursor, true
		}
	}
	return nil
}

func (f *Front) publish(ctx context.Context, item journal.Item) error {
	switch {
	case item.Event != nil:
		f.publishStatusOf(ctx, item.Event.Device)
		f.send(ctx, f.prefix+"events/"+item.Event.Device, encode(item.Event), false)
		if item.Event.Press != "" {
			f.publishPress(ctx, *item.Event)
		}
	case item.Receipt != nil:
		f.send(ctx, f.prefix+"writes/"+item.Receipt.Device, encode(item.Receipt), false)
	case item.Alert != nil:
		f.send(ctx, f.prefix+"alerts", encode(item.Alert), false)
	case item.House:
		return f.publishHouse(ctx)
	default:
		f.publishStatusOf(ctx, item.Status)
	}
	return nil
}

func (f *Front) publishStatusOf(ctx context.Context, id string) {
	if f.fresh[id] {
		return
	}
	f.fresh[id] = true
	if status, err := f.hub.Engine.Device(everyone, id); err == nil {
		f.publishStatus(ctx, status)
	}
}

func (f *Front) publishStatus(ctx context.Context, s devices.Status) {
	base, availability := f.prefix+"devices/"+s.ID+"/", "offline"
	if s.Available {
		availability = "online"
	}
	if asked := f.wasAsked(s.ID); len(s.State) > 0 && (f.changed(base+"state", []byte(s.State.String()+string(s.Evidence))) || asked) {
		f.send(ctx, base+"state", encode(State{s.State, s.Evidence, s.Time}), true)
	}
	if f.hub.Config().HomeAssistant.Announces(s.Device) {
		f.retain(ctx, f.entityTopic(s.ID, "state"), encode(entityStateOf(s)))
	}
	f.retain(ctx, base+"availability", []byte(availability))
}

// publishHouse brings every retained message up to date, and clears those of devices that have gone.
func (f *Front) publishHouse(ctx context.Context) error {
	if err := f.conn.Problem(); err != nil {
		return err
	}
	statuses := f.hub.Engine.Devices(everyone)
	current := map[string]bool{}
	f.retain(ctx, f.prefix+"tools", encode(toolsOf(statuses)))
	for _, s := range statuses {
		for _, topic := range f.announce(ctx, s.Device) {
			current[topic] = true
		}
		f.publishStatus(ctx, s)
		current[f.prefix+"devices/"+s.ID+"/state"], current[f.prefix+"devices/"+s.ID+"/availability"] = true, true
		if len(f.unacked) >= maxUnacked {
			if err := f.flush(); err != nil {
				return err
			}
		}
	}
	for _, topic := range f.progress.Retained {
		if !current[topic] {
			delete(f.retained, topic)
			f.send(ctx, topic, nil, true)
		}
	}
	f.retain(ctx, f.prefix+"status", []byte("online"))
	if err := f.flush(); err != nil {
		return err
	}
	if topics := slices.Sorted(maps.Keys(current)); !slices.Equal(topics, f.progress.Retained) {
		f.progress.Retained = topics
		_ = journal.Save(ctx, f.hub.Journal, savedPrefix+savedName, &f.progress, false) // it is queued, and the journal retries
	}
	return nil
}

func (f *Front) changed(topic string, content []byte) bool {
	was, is := f.retained[topic], maphash.Bytes(f.seed, content)
	f.retained[topic] = is
	return was != is
}

func (f *Front) retain(ctx context.Context, topic string, payload []byte) {
	if f.changed(topic, payload) {
		f.send(ctx, topic, payload, true)
	}
}

func (f *Front) send(ctx context.Context, topic string, payload []byte, retain bool) {
	f.unacked = append(f.unacked, f.conn.PublishAcked(ctx, topic, payload, retain))
}

func (f *Front) flush() error {
	var err error
	for _, acked := range f.unacked {
		if err == nil {
			err = acked()
		}
	}
	f.unacked = f.unacked[:0]
	return err
}

func (f *Front) save(ctx context.Context) {
	if f.dirty && time.Since(f.savedAt) >= saveEvery {
		err := journal.SaveLazily(ctx, f.hub.Journal, savedPrefix+cursorName, progress{Cursor: f.progress.Cursor})
		f.dirty, f.savedAt = errors.Is(err, context.Canceled), time.Now() // the journal retries other failures
	}
}

// encode is for the gateway's own types, which always encode.
func encode[T any](value T) []byte {
	data, _ := json.Marshal(value)
	return data
}
