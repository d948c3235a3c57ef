package journal

import (
	"context"
	"fmt"
	"time"
)

const (
	// keptWhateverTheClockSays protects recent history from a clock that jumps ahead.
	keptWhateverTheClockSays = 10_000
	pruneChunk               = 2_000
)

// feedPlace numbers the feed's rows one by one, which its cursors do not: meters use up most of those.
// A row of format 1 has no place, and about every second cursor.
const feedPlace = "coalesce(place, n / 2)"

// retention is how much one table keeps. Each has its own, so that none crowds out another.
type retention struct {
	table table
	// place counts its rows, and finished says which may go.
	place, finished string
	rows            int64
	age             time.Duration
}

func (opts Options) retentions() []retention {
	return []retention{
		{"writes", "n", "outcome NOT IN ('pending', 'awaiting_approval')", opts.MaxRows, opts.Keep},
		{"feed", feedPlace, "1", 2 * opts.MaxRows, opts.Keep}, // a write has a receipt and an event
		{exact, "n", "1", opts.MaxRows, min(opts.Keep, keepExact)},
		{thinned, "n", "1", opts.MaxRows, opts.Keep},
	}
}

// prune deletes one chunk of the oldest history, and reports whether more may be due.
func (w *writer) prune(opts Options) (more bool, err error) {
	err = w.transact(w.synced, func() error {
		for _, r := range opts.retentions() {
			deleted, err := w.pruneTable(r)
			if err != nil {
				return err
			}
			more = more || deleted > pruneChunk/2
		}
		return nil
	})
	return more, err
}

func (w *writer) pruneTable(r retention) (deleted int64, err error) {
	behind := fmt.Sprintf("(SELECT %[1]s FROM %[2]s ORDER BY n DESC LIMIT 1) - %[1]s", r.place, r.table)
	due := fmt.Sprintf("(%[1]s >= ?2 OR (time < ?3 AND %[1]s >= ?4))", behind)
	// The chunk is empty unless the oldest row is due, which makes the usual case cheap.
	result, err := w.db.Exec(fmt.Sprintf(`DELETE FROM %[1]s WHERE %[2]s AND %[3]s AND n IN (SELECT n FROM %[1]s ORDER BY n
		LIMIT coalesce((SELECT ?1 * %[3]s FROM %[1]s WHERE %[2]s ORDER BY n LIMIT 1), 0))`, r.table, r.finished, due),
		pruneChunk, r.rows, time.Now().Add(-r.age).UnixMilli(), keptWhateverTheClockSays)
	if err != nil {
		return 0, err
	}
	if deleted, _ = result.RowsAffected(); deleted > 0 { // SQLite always knows
		_, err = w.db.Exec(fmt.Sprintf("INSERT OR REPLACE INTO pruned SELECT '%[1]s', time FROM %[1]s ORDER BY n LIMIT 1", r.table))
	}
	return deleted, err
}

// prunedInFormat1 is the time of the oldest event, unless that is the very first.
const prunedInFormat1 = "SELECT time FROM (SELECT time, seq FROM feed WHERE seq IS NOT NULL ORDER BY n LIMIT 1) WHERE seq > 1"

// PrunedBefore is the time before which events of some devices may have been deleted, or zero if none has.
func (j *Journal) PrunedBefore(ctx context.Context, ids []string) (time.Time, error) {
	j.mu.Lock()
	format := j.format
	j.mu.Unlock()
	if format < 2 {
		return j.timeOf(ctx, prunedInFormat1)
	}
	clause, args := ofDevices(ids)
	return j.timeOf(ctx, `SELECT time FROM pruned WHERE name = 'feed' OR (name = 'summaries' AND EXISTS (SELECT 1 FROM summaries `+clause+`))
		ORDER BY time DESC LIMIT 1`, args...)
}
