package hub

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/store/journal"
	"readback/reconcile"
)

const (
	gapsKey = "history/gaps/"
	// wholeHouse is no device's id. Its gaps are the gateway's own.
	wholeHouse = "*"
	// keptGaps bounds each list. The two oldest gaps then count as one.
	keptGaps = 32
	// connecting is how long devices may take to answer after a start, before that is a gap of theirs.
	connecting = 5 * time.Second
)

// gapLog remembers when the history may have missed a change. It writes only when a gap begins or ends.
// Each list's first gap has no beginning. It ends where the history begins, or where a device was first seen.
type gapLog struct {
	journal *journal.Journal

	mu   sync.Mutex
	gaps map[string][]agent.Gap
}

// openGaps notes the time since the last life ended. After a crash, that is all since its last entry.
func openGaps(j *journal.Journal, now time.Time) *gapLog {
	saved, err := journal.Load[[]agent.Gap](j, gapsKey)
	last, lastErr := j.LastEntry(context.Background())
	if err != nil || lastErr != nil {
		saved = map[string][]agent.Gap{} // the history then begins now
	}
	g := &gapLog{journal: j, gaps: saved}
	if own := saved[wholeHouse]; len(own) > 0 && own[len(own)-1].To.After(last) {
		last = own[len(own)-1].To
	}
	g.set(wholeHouse, true, last)
	g.set(wholeHouse, false, now)
	return g
}

// set begins or ends a gap, unless that is how things stand.
func (g *gapLog) set(id string, missing bool, at time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	list := slices.Clone(g.gaps[id])
	switch {
	case len(list) == 0 && missing:
		list = []agent.Gap{{}}
	case len(list) == 0:
		list = []agent.Gap{{To: at}}
	case list[len(list)-1].To.IsZero() == missing:
		return
	case missing:
		list = append(list, agent.Gap{From: at})
	default:
		list[len(list)-1].To = at
	}
	if len(list) > keptGaps {
		list[1].From = list[0].From
		list = list[1:]
	}
	g.gaps[id] = list
	data, _ := json.Marshal(list) // times always encode
	g.journal.Append(reconcile.Entry{Saves: []reconcile.Save{{Key: gapsKey + id, Value: data}}})
}

// of takes a device that was renamed as first seen under its earliest id.
func (g *gapLog) of(id string, formerIDs []string) (begins time.Time, gaps []agent.Gap) {
	g.mu.Lock()
	defer g.mu.Unlock()
	house, own := g.gaps[wholeHouse], slices.Clone(g.gaps[id])
	begins = house[0].To
	if len(own) == 0 {
		return begins, slices.Clone(house[1:])
	}
	own[0].From = begins
	for _, former := range formerIDs {
		if list := g.gaps[former]; len(list) > 0 && !list[0].To.IsZero() && list[0].To.Before(own[0].To) {
			own[0].To = list[0].To
		}
	}
	return begins, slices.Concat(house[1:], own)
}

// follow notes when devices go out of reach and come back, until ctx ends.
func (g *gapLog) follow(ctx context.Context, engine *reconcile.Engine) {
	everyone := devices.Caller{Name: "history", Role: devices.Routine}
	since, _ := engine.Now()
	select {
	case <-time.After(connecting):
	case <-ctx.Done():
		return
	}
	for cursor, changed := g.journal.Head(), engine.Devices(everyone); ctx.Err() == nil; since, _ = engine.Now() {
		for _, s := range changed {
			g.set(s.ID, !s.Available || !s.Evidence.Verifies(), since)
		}
		items, err := g.journal.Next(ctx, cursor)
		if err != nil {
			return
		}
		changed = nil
		for _, item := range items {
			cursor = item.Cursor
			switch {
			case item.House:
				changed = engine.Devices(everyone)
			case item.Status != "":
				if s, err := engine.Device(everyone, item.Status); err == nil {
					changed = append(changed, s)
				}
			}
		}
	}
}
