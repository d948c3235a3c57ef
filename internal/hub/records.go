package hub

import (
	"context"
	"slices"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/reconcile"
)

// maxPast bounds the events that one answer rests on. The history then begins with the oldest of them.
const maxPast = 50 * MaxPage

// records implements agent.Records.
type records struct{ *Hub }

// Past implements agent.Records.
func (h records) Past(ctx context.Context, c devices.Caller, device string, since time.Time) (agent.Past, error) {
	if !h.Engine.Sees(c, device) {
		return agent.Past{}, devices.ErrNotFound
	}
	past := agent.Past{By: map[string]string{}}
	past.Begins, past.Gaps = h.gaps.of(device)
	pruned, err := h.Journal.PrunedBefore(ctx)
	if err != nil {
		return past, err
	}
	for cursor, more := int64(0), true; more; {
		items, err := h.Journal.Events(ctx, h.storedAs(c, device), cursor, MaxPage)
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

// Holds implements agent.Records.
func (h records) Holds(c devices.Caller) (list []agent.Hold) {
	for _, hold := range h.Engine.Holds(c) {
		list = append(list, forAgent(hold))
	}
	return list
}

// Hold implements agent.Records.
func (h records) Hold(c devices.Caller, ids []string, until time.Time) (agent.Hold, error) {
	hold, err := h.Engine.Hold(c, reconcile.HoldRequest{Group: devices.Group{Devices: ids}, Until: until})
	return forAgent(hold), err
}

// Release implements agent.Records.
func (h records) Release(c devices.Caller, id string) error { return h.Engine.Release(c, id) }

func forAgent(h reconcile.Hold) agent.Hold {
	return agent.Hold{ID: h.ID, Devices: h.Devices, Reason: h.Reason, Until: h.Until}
}
