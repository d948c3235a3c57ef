package hub

import (
	"context"
	"slices"

	"readback/devices"
	"readback/internal/store/journal"
	"readback/reconcile"
)

// MaxPage is the most history that one call returns.
const MaxPage = 1000

// maxPagesSearched bounds the search on behalf of a caller that sees few devices.
const maxPagesSearched = 20

// Writes returns the receipts that the caller may see, newest first.
func (h *Hub) Writes(ctx context.Context, c devices.Caller, filter journal.Filter) ([]devices.Receipt, error) {
	limit, receipts := filter.Limit, []devices.Receipt{}
	for range maxPagesSearched {
		page, err := h.Journal.Writes(ctx, filter)
		if err != nil {
			return nil, err
		}
		for _, receipt := range page {
			if shown, ok := h.Show(c, reconcile.Notice{Receipt: &receipt}); ok {
				receipts = append(receipts, *shown.Receipt)
			}
		}
		if len(receipts) >= limit || len(page) < filter.Limit {
			break
		}
		filter.Before, filter.Limit = page[len(page)-1].ID, MaxPage
	}
	return receipts[:min(len(receipts), limit)], nil
}

// Recent implements agent.House.
func (h *Hub) Recent(ctx context.Context, c devices.Caller, limit int) ([]devices.Receipt, error) {
	return h.Writes(ctx, c, journal.Filter{By: c.Name, Limit: limit})
}

// Events returns the latest events that the caller may see, newest first. An empty device means all.
func (h *Hub) Events(ctx context.Context, c devices.Caller, device string, limit int) ([]devices.Event, error) {
	items, err := h.Journal.Events(ctx, device, 0, limit)
	events := []devices.Event{}
	for _, item := range slices.DeleteFunc(items, func(i journal.Item) bool { return !h.Sees(c, i.Event.Device) }) {
		events = append(events, *item.Event)
	}
	return events, err
}
