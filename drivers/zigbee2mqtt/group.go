package zigbee2mqtt

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// gatherFor is how long a write to a member of a group waits for the same write to the others.
const gatherFor = 20 * time.Millisecond

type group struct {
	Name    string   `json:"friendly_name"`
	Members []member `json:"members"`
}

type member struct {
	Address string `json:"ieee_address"`
}

func (b *Bridge) noteGroups(payload []byte) bool {
	var groups []group
	if json.Unmarshal(payload, &groups) != nil {
		return false
	}
	groups = slices.DeleteFunc(groups, func(g group) bool {
		return len(g.Members) < 2 || drivers.CheckTopic("name", g.Name) != nil || misparsed(g.Name) || slices.Contains(g.Members, member{})
	})
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(len(b.Members), len(a.Members)) })
	b.mu.Lock()
	defer b.mu.Unlock()
	b.groups = groups
	return true
}

// mayGroup reports whether a group's command can stand for the device's own. It cannot where
// a channel must be named, and nothing irreversible is left to a broadcast.
func (b *Bridge) mayGroup(d *Driver) bool {
	if d.device.Risk != devices.Reversible || d.device.Kind.Power() == "" || d.cfg.Endpoint != "" || !d.model().plain() {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	n := b.nodes[d.cfg.Topic]
	return !n.endpoints && slices.ContainsFunc(b.groups, func(g group) bool { return slices.Contains(g.Members, member{n.address}) })
}

// batch is the writes that wait to send the same payload.
type batch struct{ writes []*waiting }

type waiting struct {
	member member
	// sent gets nil if the write must send for itself, and otherwise the result of its group's send.
	sent chan *error
}

func (b *Bridge) sendTogether(ctx context.Context, d *Driver, payload []byte) error {
	b.mu.Lock()
	w := &waiting{member{b.nodes[d.cfg.Topic].address}, make(chan *error, 1)}
	gathering := b.batches[string(payload)]
	if gathering == nil {
		gathering = &batch{}
		b.batches[string(payload)] = gathering
		time.AfterFunc(gatherFor, func() { b.flush(payload) })
	}
	gathering.writes = append(gathering.writes, w)
	b.mu.Unlock()

	var result *error
	select {
	case result = <-w.sent:
	case <-ctx.Done():
		b.mu.Lock()
		index := slices.Index(gathering.writes, w)
		if index >= 0 {
			gathering.writes = slices.Delete(gathering.writes, index, index+1)
		}
		b.mu.Unlock()
		if index >= 0 {
			return talk.NotSent(ctx.Err())
		}
		result = <-w.sent // it is going out now, and the next command must stay behind it
	}
	if result != nil {
		return *result
	}
	return d.publish(ctx, "set", payload)
}

// flush sends to each group all of whose members wait, the largest first.
func (b *Bridge) flush(payload []byte) {
	b.mu.Lock()
	gathered := b.batches[string(payload)]
	writes, groups := gathered.writes, b.groups
	gathered.writes = nil
	delete(b.batches, string(payload))
	b.mu.Unlock()
	for _, g := range groups {
		if slices.ContainsFunc(g.Members, func(m member) bool {
			return !slices.ContainsFunc(writes, func(w *waiting) bool { return w.member == m })
		}) {
			continue
		}
		err := b.bus.Publish(context.Background(), b.base+"/"+g.Name+"/set", payload)
		writes = slices.DeleteFunc(writes, func(w *waiting) bool {
			covered := slices.Contains(g.Members, w.member)
			if covered {
				w.sent <- &err
			}
			return covered
		})
	}
	for _, w := range writes {
		w.sent <- nil
	}
}
