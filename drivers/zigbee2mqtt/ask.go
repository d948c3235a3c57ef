package zigbee2mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
)

// query is one Zigbee read. It fails as a whole if the device lacks one of the attributes.
type query struct {
	Cluster    string   `json:"cluster"`
	Attributes []string `json:"attributes"`
	Key        string   `json:"state_property"`
	// endpoint takes the place of the config's.
	endpoint string
	// An optional query is not waited for. It goes first, so that its answer does.
	optional, answered bool
	// A fallback stands in for the queries before it. One more is tried in each round that brings no answer.
	fallback bool
}

// answer is what the device gave in answer to the queries, and what the bridge said at that moment.
type answer struct {
	values talk.Object
	// from is the query for the first property that was answered.
	from query
	// bridge is the bridge's own value of that property. It may be an echo, or of the answer before.
	bridge devices.Value
	// conversions and published are the driver's.
	conversions int
	published   devices.State
}

// follows reports whether the bridge has converted an answer between the two. Which of its two
// messages about an answer comes first is up to the adapter, so only a pair of answers can tell.
func (a answer) follows(earlier answer) bool {
	return a.conversions-earlier.conversions >= wholeConversion
}

// rawRead is the queries for one answer. The driver's lock guards it.
type rawRead struct {
	queries []query
	answer
	wake chan struct{}
}

// ask returns the attributes that the device gave in answer to these very queries.
func (d *Driver) ask(ctx context.Context, queries ...query) (answer, error) {
	r := &rawRead{queries: slices.Clone(queries), answer: answer{values: talk.Object{}}, wake: make(chan struct{}, 1)}
	wait, longest := firstReask, talk.LastReask
	if d.model().battery {
		wait, longest = batteryReask, batteryReask
	}
	d.mu.Lock()
	for i := range r.queries {
		q := &r.queries[i]
		q.Key, q.answered = keyPrefix+strings.ToLower(rand.Text()[:10]), false
		d.open[q.Key] = r
	}
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		maps.DeleteFunc(d.open, func(_ string, other *rawRead) bool { return other == r })
	}()
	for round, partial := 0, 0; ; round, wait = round+1, min(2*wait, longest) {
		if err := d.askOnce(ctx, r, round, wait); err != nil {
			return answer{}, err
		}
		d.mu.Lock()
		a, complete := r.answer, r.complete()
		a.values = maps.Clone(a.values)
		d.mu.Unlock()
		if a.from.answered {
			partial++
		}
		// A cluster that never answers must not hide the first, which says whether the device is on.
		if complete || partial > 1 {
			return a, nil
		}
	}
}

// first is the index of the query for the first property. Only fallbacks have it too.
func (r *rawRead) first() int {
	return slices.IndexFunc(r.queries, func(q query) bool { return !q.optional })
}

func (r *rawRead) complete() bool {
	awaited := func(q query) bool { return !q.answered && !q.optional && !q.fallback }
	return r.from.answered && !slices.ContainsFunc(r.queries[r.first()+1:], awaited)
}

// askOnce sends the queries that lack an answer, and waits.
func (d *Driver) askOnce(ctx context.Context, r *rawRead, fallbacks int, wait time.Duration) error {
	leave, err := d.lane().enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	d.mu.Lock()
	queries := slices.DeleteFunc(slices.Clone(r.queries), func(q query) bool { return q.answered })
	d.mu.Unlock()
	for _, q := range queries {
		if q.fallback {
			fallbacks--
		}
		if fallbacks < 0 {
			break
		}
		payload := talk.Object{}
		talk.Put(payload, "read", q)
		if err := d.publishAt(ctx, cmp.Or(q.endpoint, d.cfg.Endpoint), "set", payload.Bytes()); err != nil {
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

// noteAnswers takes what a message holds under the keys of open reads. The driver's lock is held.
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
		i := slices.IndexFunc(r.queries, func(q query) bool { return q.Key == keyPrefix+suffix })
		q, missing := &r.queries[i], false
		for _, attribute := range q.Attributes {
			if values[attribute] != nil {
				r.values[attribute] = values[attribute]
			}
			missing = missing || r.values[attribute] == nil
		}
		q.answered = q.answered || whole || !missing
		if i == r.first() || (q.fallback && !r.from.answered) {
			r.from, r.conversions, r.published = *q, d.conversions, d.published
			r.bridge = choose(q.samePlace(tiltQuery), d.last.tilt, d.last.main)
		}
		if r.complete() {
			select {
			case r.wake <- struct{}{}:
			default:
			}
		}
	}
	return answered
}
