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
type gapLog struct {
	journal *journal.Journal

	mu   sync.Mutex
	gaps map[string][]agent.Gap
}

// openGaps notes the time since the last life ended. After a crash, that is all since its last entry.
// The house's first gap has no beginning, and ends where the history begins.
func openGaps(j *journal.Journal, now time.Time) *gapLog {
	saved, err := journal.Load[[]agent.Gap](j, gapsKey)
	last, lastErr := j.LastEntry(context.Background())
	if err != nil || lastErr != nil {
		saved = map[string][]agent.Gap{} // the history then begins now
	}
	g := &gapLog{journal: j, gaps: saved}
	if own := saved[wholeHouse]; len(own) == 0 {
		last = time.Time{}
	} else if alive := own[len(own)-1].To; alive.After(last) {
		last = alive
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
	switch lasts := len(list) > 0 && list[len(list)-1].To.IsZero(); {
	case lasts == missing:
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

func (g *gapLog) of(id string) (begins time.Time, gaps []agent.Gap) {
	g.mu.Lock()
	defer g.mu.Unlock()
	own := g.gaps[wholeHouse]
	return own[0].To, slices.Concat(own[1:], g.gaps[id])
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
