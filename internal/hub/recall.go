package hub

import (
	"context"
	"slices"
	"time"

	"readback/internal/store/journal"
)

const (
	// recallSpan is longer than a note lasts, since a write may have waited for approval before it went wrong.
	recallSpan = 3 * noteLasts
	// The journal has no index of writes by time, so they are read from the newest in pages.
	recallPage = 50
	// recallWait keeps a slow disk from holding up the start for the sake of notes.
	recallWait = 2 * time.Second
)

// recall takes in the writes that ended shortly before this start. It must come before follow.
// With an error it takes in none, since one that is missing may have put an earlier one right.
func (r *recent) recall(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, recallWait)
	defer cancel()
	now := r.now()
	writes, err := r.askedSince(ctx, now.Add(-recallSpan))
	if err != nil {
		return err
	}
	slices.SortStableFunc(writes, func(a, b mishap) int { return a.ended.Compare(b.ended) })
	past := news{troubles: map[string]mishap{}}
	for _, w := range writes {
		if now.Sub(w.ended) <= noteLasts {
			past.takeReceipt(w)
		}
	}
	for id, w := range past.troubles {
		last, err := r.journal.Events(ctx, []string{id}, 0, 1)
		if err != nil {
			return err
		}
		// A change since may have ended the note, and a clock that has gone back cannot tell its age.
		if changed := len(last) > 0 && last[0].Event.Time.After(w.ended); changed || w.ended.After(now) {
			delete(past.troubles, id)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.news.troubles = past.troubles
	return nil
}

// askedSince returns about MaxPage writes at most, the newest ones, in the order in which they were asked for.
func (r *recent) askedSince(ctx context.Context, since time.Time) (writes []mishap, err error) {
	filter := journal.Filter{Limit: recallPage}
	for more := true; more && len(writes) < MaxPage; {
		receipts, err := r.journal.Writes(ctx, filter)
		if err != nil {
			return nil, err
		}
		more = len(receipts) == recallPage
		for _, receipt := range receipts {
			if receipt.Time.Before(since) {
				more = false
				break
			}
			// Only a write's last step says when it ended.
			record, err := r.journal.Find(ctx, receipt.ID)
			if err != nil {
				return nil, err
			}
			w := mishap{record.Receipt, receipt.Time}
			if n := len(record.Steps); n > 0 {
				w.ended = record.Steps[n-1].Time
			}
			writes, filter.Before = append(writes, w), receipt.ID
		}
	}
	slices.Reverse(writes)
	return writes, nil
}
