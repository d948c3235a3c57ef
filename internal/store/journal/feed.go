package journal

import (
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"slices"
	"time"

	"readback/reconcile"
)

const (
	// ringSize is how many recent items are served from memory.
	ringSize = 4096
	pageSize = 512
)

// Item is a notice at its place in the feed.
type Item struct {
	// Cursor rises with each item. Only that of a stored item means anything after a restart.
	Cursor int64
	reconcile.Notice
}

// Stored reports whether the item is of a kind that is kept: an event, a receipt or an alert.
func (i Item) Stored() bool { return i.Event != nil || i.Receipt != nil || i.Alert != nil }

func (i Item) stamped(epoch string, durable bool) Item {
	switch {
	case i.Event != nil:
		event := *i.Event
		event.Epoch, event.Durable, i.Event = epoch, durable, &event
	case i.Receipt != nil:
		receipt := *i.Receipt
		receipt.Durable, i.Receipt = durable, &receipt
	case i.Alert != nil:
		alert := *i.Alert
		alert.Durable, i.Alert = durable, &alert
	}
	return i
}

// publish never waits for a subscriber. The lock must be held.
func (j *Journal) publish(items []Item) {
	if len(items) == 0 {
		return
	}
	j.ring = append(j.ring, items...)
	j.ring = newest(j.ring, ringSize)
	close(j.news)
	j.news = make(chan struct{})
}

// Head is the cursor after which only future items come.
func (j *Journal) Head() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.ring) > 0 {
		return j.ring[len(j.ring)-1].Cursor
	}
	return j.openedAt
}

// Next waits for the items after a cursor and returns some, in order. A reader that has fallen
// behind memory gets the stored items from disk, then a House notice for the statuses it missed.
func (j *Journal) Next(ctx context.Context, after int64) ([]Item, error) {
	for {
		j.mu.Lock()
		ring, news, onDisk := j.ring, j.news, j.openedAt
		j.mu.Unlock()
		if len(ring) > 0 {
			onDisk = ring[0].Cursor - 1
		}
		if after < onDisk {
			items, err := j.page(ctx, after, onDisk)
			if err != nil && j.Fault() == nil {
				return nil, err
			}
			if len(items) < pageSize {
				items = append(items, Item{onDisk, reconcile.Notice{House: true}})
			}
			return items, nil
		}
		if skip := after - onDisk; skip < int64(len(ring)) {
			return ring[skip:min(skip+pageSize, int64(len(ring)))], nil
		}
		select {
		case <-news:
		case <-j.quit:
			return nil, errClosed
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// page is the first stored items between two cursors.
func (j *Journal) page(ctx context.Context, after, upTo int64) ([]Item, error) {
	items, err := j.items(ctx, "WHERE n > ? AND n <= ? ORDER BY n LIMIT ?", after, upTo, pageSize)
	if err != nil {
		return nil, err
	}
	const clause = "WHERE fold >= coalesce((SELECT max(fold) FROM measurements WHERE fold <= ?), 0) AND fold <= ? ORDER BY fold"
	between := func(item Item) bool { return item.Cursor > after && item.Cursor <= upTo }
	measured, err := j.measurements(ctx, exact, clause, []any{after, upTo}, between, pageSize)
	return merge(items, measured, oldestFirst, pageSize), err
}

// CursorAfterEvent is the cursor from which to follow for the events after the one with this seq.
func (j *Journal) CursorAfterEvent(ctx context.Context, seq int64) (int64, error) {
	j.mu.Lock()
	ring := j.ring
	j.mu.Unlock()
	for _, item := range ring {
		if item.Event != nil && item.Event.Seq == seq {
			return item.Cursor, nil
		}
	}
	items, err := j.items(ctx, "WHERE seq <= ? ORDER BY n DESC LIMIT 1", seq)
	if err != nil {
		return 0, err
	}
	upTo := func(item Item) bool { return item.Event.Seq <= seq }
	measured, err := j.measurements(ctx, exact, "WHERE seq <= ? ORDER BY fold DESC", []any{seq}, upTo, 1)
	if last := merge(items, measured, newestFirst, 1); len(last) > 0 {
		return last[0].Cursor, err
	}
	return 0, err
}

// Events returns up to limit events of some devices before a cursor, newest first.
// Nil ids mean all devices, and a zero cursor the present.
func (j *Journal) Events(ctx context.Context, ids []string, before int64, limit int) ([]Item, error) {
	return j.events(ctx, exact, ids, before, limit)
}

// EventsOver is Events for one who will page back over a period. For a long one, measurements come thinned.
func (j *Journal) EventsOver(ctx context.Context, period time.Duration, ids []string, before int64, limit int) ([]Item, error) {
	if period > exactFor {
		return j.events(ctx, thinned, ids, before, limit)
	}
	return j.events(ctx, exact, ids, before, limit)
}

func (j *Journal) events(ctx context.Context, from table, ids []string, before int64, limit int) ([]Item, error) {
	if before == 0 {
		before = math.MaxInt64
	}
	clause, args := ofDevices(ids)
	items, err := j.items(ctx, clause+" AND seq IS NOT NULL AND n < ? ORDER BY n DESC LIMIT ?", append(args, before, limit)...)
	if err != nil {
		return nil, err
	}
	wanted := func(item Item) bool {
		return item.Cursor < before && (ids == nil || slices.Contains(ids, item.Event.Device))
	}
	measured, err := j.measurements(ctx, from, clause+" AND fold < ? ORDER BY fold DESC", append(args, before), wanted, limit)
	return merge(items, measured, newestFirst, limit), err
}

func (j *Journal) items(ctx context.Context, clause string, args ...any) ([]Item, error) {
	var items []Item
	err := j.query(ctx, "SELECT n, notice FROM feed "+clause, args, func(rows *sql.Rows) error {
		var item Item
		var data []byte
		if err := rows.Scan(&item.Cursor, &data); err != nil {
			return err
		}
		err := json.Unmarshal(data, &item.Notice)
		items = append(items, item)
		return err
	})
	return items, err
}

// LastEntry is the time of the newest stored item, or zero.
func (j *Journal) LastEntry(ctx context.Context) (time.Time, error) {
	last, err := j.timeOf(ctx, "SELECT time FROM feed ORDER BY n DESC LIMIT 1")
	if err != nil {
		return last, err
	}
	events, err := j.Events(ctx, nil, 0, 1)
	if len(events) > 0 && events[0].Event.Time.After(last) {
		last = events[0].Event.Time
	}
	return last, err
}

func (j *Journal) timeOf(ctx context.Context, query string, args ...any) (at time.Time, err error) {
	err = j.query(ctx, query, args, func(rows *sql.Rows) error {
		var millis int64
		err := rows.Scan(&millis)
		at = time.UnixMilli(millis)
		return err
	})
	return at, err
}
