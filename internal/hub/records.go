package hub

import (
	"cmp"
	"context"
	"slices"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/store/journal"
	"readback/reconcile"
)

// maxPast bounds the events that one answer rests on. The history then begins with the oldest of them.
// A year of a busy meter, thinned, is within it.
const maxPast = 60 * MaxPage

// records implements agent.Records.
type records struct{ *Hub }

// Past implements agent.Records.
func (h records) Past(ctx context.Context, c devices.Caller, device string, since time.Time) (agent.Past, error) {
	if !h.Engine.Sees(c, device) {
		return agent.Past{}, devices.ErrNotFound
	}
	past := agent.Past{By: map[string]string{}}
	past.Begins, past.Gaps = h.gaps.of(device, h.Engine.FormerIDs(device))
	ids := h.storedAs(c, device)
	now, _ := h.Engine.Now()
	pruned, err := h.Journal.PrunedBefore(ctx, ids)
	if err != nil {
		return past, err
	}
	for cursor, more := int64(0), true; more; {
		items, err := h.Journal.EventsOver(ctx, now.Sub(since), ids, cursor, MaxPage)
		if err != nil {
			return past, err
		}
		for _, item := range items {
			past.Events, cursor = append(past.Events, *item.Event), item.Cursor
		}
		if more = len(items) == MaxPage; more {
			oldest := items[len(items)-1].Event.Time
			if more = !oldest.Before(since) && len(past.Events) < maxPast; !more {
				pruned = oldest
			}
		}
	}
	if pruned.After(past.Begins) {
		past.Begins = pruned
	}
	slices.Reverse(past.Events)
	writes, err := h.ForAgent().History(ctx, c, device, MaxPage)
	for _, r := range writes {
		past.By[r.ID] = r.By
	}
	return past, err
}

// Setbacks implements agent.Records. Each outcome is asked for by itself, so that none crowds out another.
func (h records) Setbacks(ctx context.Context, c devices.Caller, device string, since time.Time) (writes []devices.Receipt, cut bool, err error) {
	for _, outcome := range []devices.Outcome{devices.Failed, devices.Unknown, devices.Denied} {
		page, err := h.Writes(ctx, c, device, journal.Filter{Outcome: outcome, Since: since, Limit: MaxPage})
		if err != nil {
			return nil, false, err
		}
		writes, cut = append(writes, page...), cut || len(page) == MaxPage
	}
	slices.SortFunc(writes, func(a, b devices.Receipt) int { return cmp.Compare(b.ID, a.ID) }) // ids sort by time
	return slices.DeleteFunc(writes, func(r devices.Receipt) bool { return r.Already || r.DryRun }), cut, nil
}

// Holds implements agent.Records.
func (h records) Holds(c devices.Caller) (list []agent.Hold) {
	for _, hold := range h.Engine.Holds(c) {
		list = append(list, forAgent(hold))
	}
	return list
}

// Hold implements agent.Records.
func (h records) Hold(c devices.Caller, group devices.Group, until time.Time, reason string) (agent.Hold, error) {
	hold, err := h.Engine.Hold(c, reconcile.HoldRequest{Group: group, Until: until, Reason: reason})
	return forAgent(hold), err
}

// Release implements agent.Records.
func (h records) Release(c devices.Caller, id string) error { return h.Engine.Release(c, id) }

func forAgent(h reconcile.Hold) agent.Hold {
	return agent.Hold{ID: h.ID, Devices: h.Devices, By: h.By, Reason: h.Reason, Until: h.Until, Durable: h.Durable}
}
