package zigbee2mqtt

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
)

const (
	// keyPrefix begins a read's key. The bridge never caches a key that begins with action_.
	keyPrefix = "action_rb"
	// firstReask is longer than on Wi-Fi, since each question costs the mesh air time.
	firstReask = 600 * time.Millisecond
	// checkLasts is for how long after a write reads are taken to be checking it.
	checkLasts = 10 * time.Second
)

// Read implements devices.Driver.
func (d *Driver) Read(ctx context.Context) (devices.Observation, error) {
	var state devices.State
	var err error
	switch d.method() {
	case readRaw:
		state, err = d.readRaw(ctx)
	case readGet:
		state, err = d.asker.Read(ctx, d.get)
	case readReports, readNone:
		err = devices.ErrNoRead
	default:
		err = errNoEvidence
		if d.device.Traits.Sleepy {
			err = devices.ErrNoRead
		}
	}
	if err != nil {
		return devices.Observation{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	// A cover does not say that it moves, so one that was just seen elsewhere is taken to.
	moving := d.device.Kind == devices.Cover && time.Since(d.readAt) < 2*time.Second && !maps.Equal(state, d.read)
	d.read, d.readAt = state, time.Now()
	return devices.Observation{State: state, Evidence: devices.Reported, Time: d.readAt, Moving: moving, TimerArmed: d.timer.armed}, nil
}

func (d *Driver) get(ctx context.Context) error {
	payload := talk.Object{}
	for _, key := range d.getKeys() {
		talk.Put(payload, strings.TrimSuffix(key, d.cfg.key("")), "")
	}
	if _, err := d.lane().enter(ctx); err != nil {
		return err
	}
	return d.publish(ctx, "get", payload.Bytes())
}

func (d *Driver) lane() lane {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.sentAt) < checkLasts || d.device.Risk == devices.Irreversible {
		return d.bridge.checks
	}
	return d.bridge.polls
}

// query is one Zigbee read. It fails as a whole if the device lacks one of the attributes.
type query struct {
	Cluster    string   `json:"cluster"`
	Attributes []string `json:"attributes"`
	Key        string   `json:"state_property"`
	// An optional query is not waited for. It goes first, so that its answer does.
	optional, answered bool
}

// rawRead is the queries for one Read. The driver's lock guards it.
type rawRead struct {
	queries []query
	values  talk.Object
	wake    chan struct{}
}

func (d *Driver) readRaw(ctx context.Context) (devices.State, error) {
	values, err := d.ask(ctx, d.queries())
	if err == nil && d.lacksScale(values) {
		values, err = d.ask(ctx, d.queries()) // by now the bridge has published the first in watts
	}
	if err != nil {
		return nil, err
	}
	state := d.decodeRaw(values)
	if _, told := state[d.device.Properties[0].Name]; !told {
		return nil, errors.New("the device's answer holds no usable value")
	}
	return talk.Known(state), nil
}

// ask returns the attributes that the device gave in answer to these very queries.
func (d *Driver) ask(ctx context.Context, queries []query) (talk.Object, error) {
	r := &rawRead{queries: queries, values: talk.Object{}, wake: make(chan struct{}, 1)}
	d.mu.Lock()
	for i := range queries {
		queries[i].Key = keyPrefix + strings.ToLower(rand.Text()[:10])
		d.open[queries[i].Key] = r
	}
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		maps.DeleteFunc(d.open, func(_ string, other *rawRead) bool { return other == r })
	}()
	for wait, rounds := firstReask, 0; ; wait = min(2*wait, talk.LastReask) {
		if err := d.askOnce(ctx, r, wait); err != nil {
			return nil, err
		}
		d.mu.Lock()
		values, complete := maps.Clone(r.values), r.complete()
		if r.queries[slices.IndexFunc(r.queries, func(q query) bool { return !q.optional })].answered {
			rounds++
		}
		d.mu.Unlock()
		// A cluster that never answers must not hide the first, which says whether the device is on.
		if complete || rounds > 1 {
			return values, nil
		}
	}
}

func (r *rawRead) complete() bool {
	return !slices.ContainsFunc(r.queries, func(q query) bool { return !q.answered && !q.optional })
}

// askOnce sends the queries that lack an answer, and waits.
func (d *Driver) askOnce(ctx context.Context, r *rawRead, wait time.Duration) error {
	leave, err := d.lane().enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	d.mu.Lock()
	queries := slices.DeleteFunc(slices.Clone(r.queries), func(q query) bool { return q.answered })
	d.mu.Unlock()
	for _, q := range queries {
		payload := talk.Object{}
		talk.Put(payload, "read", q)
		if err := d.publish(ctx, "set", payload.Bytes()); err != nil {
			return err
		}
	}
	select {
	case <-r.wake:
	case <-time.After(wait):
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// noteAnswers takes what a message holds under the keys of open reads, and nothing else of it.
// It reports whether the message answers any read, even one that is over.
func (d *Driver) noteAnswers(fields talk.Object, whole bool) (answered bool) {
	for name, raw := range fields {
		if !strings.HasPrefix(name, keyPrefix) {
			continue
		}
		answered = true
		suffix, _, _ := strings.Cut(name[len(keyPrefix):], "_") // the bridge appends the endpoint
		r := d.open[keyPrefix+suffix]
		values, ok := talk.Parse(raw)
		if r == nil || !ok {
			continue
		}
		q := &r.queries[slices.IndexFunc(r.queries, func(q query) bool { return q.Key == keyPrefix+suffix })]
		missing := false
		for _, attribute := range q.Attributes {
			if values[attribute] != nil {
				r.values[attribute] = values[attribute]
			}
			missing = missing || r.values[attribute] == nil
		}
		if q.answered = q.answered || whole || !missing; r.complete() {
			select {
			case r.wake <- struct{}{}:
			default:
			}
		}
	}
	return answered
}

const (
	readsAtOnce = 4
	// readHolds is when a read gives up its place unanswered, so that dead devices block nobody.
	readHolds = 100 * time.Millisecond
)

// lane paces reads for the mesh.
type lane chan struct{}

func newLane() lane { return make(lane, readsAtOnce) }

func (l lane) enter(ctx context.Context) (leave func(), err error) {
	select {
	case l <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	timer := time.AfterFunc(readHolds, func() { <-l })
	return func() {
		if timer.Stop() {
			<-l
		}
	}, nil
}
