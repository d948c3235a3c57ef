package hub

import (
	"context"

	"readback/devices"
	"readback/internal/store/journal"
	"readback/reconcile"
)

// MaxPage is the most history that one call returns.
const MaxPage = 1000

// storedAs lists the ids under which the history of a device is kept, or of all that the caller
// sees if the device is empty. It is nil if that is the whole history.
func (h *Hub) storedAs(c devices.Caller, device string) []string {
	ids := []string{}
	switch {
	case device == "" && c.Rights.SeesAll():
		return nil
	case device == "":
		for _, seen := range h.Engine.Devices(c) {
			ids = append(append(ids, seen.ID), h.Engine.FormerIDs(seen.ID)...)
		}
	case h.Engine.Sees(c, device):
		ids = append(h.Engine.FormerIDs(device), device)
	}
	return ids
}

// Writes returns the receipts that the caller may see, newest first. An empty device means all.
func (h *Hub) Writes(ctx context.Context, c devices.Caller, device string, filter journal.Filter) ([]devices.Receipt, error) {
	filter.Devices = h.storedAs(c, device)
	stored, err := h.Journal.Writes(ctx, filter)
	receipts := []devices.Receipt{}
	for _, receipt := range stored {
		if shown, ok := h.Engine.Show(c, reconcile.Notice{Receipt: &receipt}); ok {
			receipts = append(receipts, *shown.Receipt)
		}
	}
	return receipts, err
}

// Events returns the latest events that the caller may see, newest first. An empty device means all.
func (h *Hub) Events(ctx context.Context, c devices.Caller, device string, limit int) ([]devices.Event, error) {
	items, err := h.Journal.Events(ctx, h.storedAs(c, device), 0, limit)
	events := []devices.Event{}
	for _, item := range items {
		events = append(events, *item.Event)
	}
	return events, err
}

// Callers lists the names in the history that the caller may see, the most recent first.
func (h *Hub) Callers(ctx context.Context, c devices.Caller) ([]string, error) {
	return h.Journal.Callers(ctx, h.storedAs(c, ""), MaxPage)
}
