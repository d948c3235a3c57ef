package journal

import (
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"readback/devices"
)

// table is one of the two that a fold fills, each with a row for each device. A row has the cursor and the seq of its
// fold's first event, and the device's events, compressed.
type table string

const (
	// exact has every event, for a short time.
	exact table = "measurements"
	// thinned has a few for each hour, for as long as the rest of the history.
	thinned table = "summaries"
)

const (
	// exactFor is the longest period that a question is answered for from every event, and keepExact how long those are kept.
	exactFor, keepExact = 48 * time.Hour, 14 * 24 * time.Hour
	// thinTo divides the day of every time zone.
	thinTo = 15 * time.Minute
)

func (w *writer) writeFold(items []Item) error {
	if len(items) == 0 {
		return nil
	}
	byDevice := map[string][]Item{}
	for _, item := range items {
		byDevice[item.Event.Device] = append(byDevice[item.Event.Device], item)
	}
	var packed bytes.Buffer
	stream, _ := flate.NewWriter(&packed, flate.DefaultCompression) // the level is valid
	for device, own := range byDevice {
		for name, kept := range map[table][]Item{exact: own, thinned: thin(own)} {
			packed.Reset()
			stream.Reset(&packed)
			if err := errors.Join(json.NewEncoder(stream).Encode(kept), stream.Close()); err != nil {
				return err
			}
			err := w.exec("INSERT INTO "+string(name)+" (time, fold, seq, device, items) VALUES (?, ?, ?, ?, ?)",
				own[len(own)-1].Event.Time.UnixMilli(), items[0].Cursor, items[0].Event.Seq, device, packed.Bytes())
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// thin joins one device's events into a few, each of which spans those left out before it. What a total rose by in
// each quarter of an hour stays the same, and so do the least and the greatest value.
func thin(items []Item) (kept []Item) {
	extremes := extremesOf(items)
	changes := map[devices.Property]devices.Change{}
	for i, item := range items {
		for name, change := range item.Event.Changes {
			if earlier, spans := changes[name]; spans {
				change.From = earlier.From
			}
			changes[name] = change
		}
		isLast := i == len(items)-1
		if isLast || slices.Contains(extremes, i) || !joins(changes, item.Event, items[i+1].Event) {
			event := *item.Event
			event.Changes, changes = changes, map[devices.Property]devices.Change{}
			item.Event = &event
			kept = append(kept, item)
		}
	}
	return kept
}

// joins reports whether the next event carries on from the changes up to this one. A total that was reset does not.
func joins(changes map[devices.Property]devices.Change, this, next *devices.Event) bool {
	for name, change := range next.Changes {
		earlier, spans := changes[name]
		if (spans && earlier.To != change.From) || change.To.Type() != devices.TypeNumber {
			return false
		}
	}
	return !totalFalls(this) && !totalFalls(next) && this.Time.Truncate(thinTo).Equal(next.Time.Truncate(thinTo))
}

func totalFalls(e *devices.Event) bool {
	change := e.Changes[devices.Total]
	return change.To.Number() < change.From.Number()
}

// extremesOf finds the events that reach the least and the greatest value of what is measured.
func extremesOf(items []Item) []int {
	least, greatest := map[devices.Property]int{}, map[devices.Property]int{}
	for i, item := range items {
		for name, change := range item.Event.Changes {
			if name == devices.Total {
				continue
			}
			reached := func(at int) float64 { return items[at].Event.Changes[name].To.Number() }
			if at, seen := least[name]; !seen || change.To.Number() < reached(at) {
				least[name] = i
			}
			if at, seen := greatest[name]; !seen || change.To.Number() > reached(at) {
				greatest[name] = i
			}
		}
	}
	return slices.AppendSeq(slices.Collect(maps.Values(least)), maps.Values(greatest))
}

// measurements returns the wanted events of the spool, and of as many whole folds as it takes to find limit of them.
// The clause must order by fold. The events are in no order.
func (j *Journal) measurements(ctx context.Context, from table, clause string, args []any, wanted func(Item) bool, limit int) ([]Item, error) {
	j.mu.Lock()
	inSpool, hasTables := j.spooled.Items, j.format >= 2
	j.mu.Unlock()
	var items []Item
	var err error
	if hasTables {
		var current int64
		err = j.query(ctx, "SELECT fold, items FROM "+string(from)+" "+clause, args, func(rows *sql.Rows) error {
			var fold int64
			var packed []byte
			switch err := rows.Scan(&fold, &packed); {
			case err != nil:
				return err
			case fold != current && len(items) >= limit:
				return errEnough
			case len(inSpool) > 0 && fold >= inSpool[0].Cursor: // folded since we looked
				return nil
			}
			var own []Item
			err := json.NewDecoder(flate.NewReader(bytes.NewReader(packed))).Decode(&own)
			items, current = appendWanted(items, own, wanted), fold
			return err
		})
	}
	return appendWanted(items, inSpool, wanted), err
}

func appendWanted(list, more []Item, wanted func(Item) bool) []Item {
	for _, item := range more {
		if wanted(item) {
			list = append(list, item)
		}
	}
	return list
}

func oldestFirst(a, b Item) int { return cmp.Compare(a.Cursor, b.Cursor) }

func newestFirst(a, b Item) int { return oldestFirst(b, a) }

// merge is the first limit of two lists in an order.
func merge(a, b []Item, order func(a, b Item) int, limit int) []Item {
	all := slices.Concat(a, b)
	slices.SortFunc(all, order)
	all = slices.CompactFunc(all, func(a, b Item) bool { return a.Cursor == b.Cursor }) // a stalled batch is stored twice
	return all[:min(len(all), limit)]
}
