package hub

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"readback/devices"
	"readback/internal/store/journal"
)

const (
	keptNotices = 10
	// catchUpWait bounds a reader's wait for what the follower has yet to take in.
	catchUpWait = 200 * time.Millisecond
)

// recent keeps the news that the engine does not, so that a page which comes later shows the same as one that heard it.
type recent struct {
	journal *journal.Journal
	now     func() time.Time

	mu     sync.Mutex
	cursor int64
	news   news
}

// news is by device, apart from the notices, which are oldest first.
type news struct {
	// troubles has a device's last write, if that went wrong.
	troubles map[string]mishap
	presses  map[string]devices.Event
	notices  []devices.Alert
}

// mishap has its own time, since a receipt's is when it was asked for, which may be long before an approval.
type mishap struct {
	devices.Receipt
	ended time.Time
}

func newRecent(j *journal.Journal, now func() time.Time) *recent {
	return &recent{journal: j, now: now, cursor: j.Opened(), news: news{troubles: map[string]mishap{}, presses: map[string]devices.Event{}}}
}

func (r *recent) follow(ctx context.Context) {
	for ctx.Err() == nil && r.advance(ctx) == nil {
	}
}

func (r *recent) position() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cursor
}

// advance waits for news. The follower and a reader may both take in the same, which counts once.
func (r *recent) advance(ctx context.Context) error {
	items, err := r.journal.Next(ctx, r.position())
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, item := range items {
		if item.Cursor > r.cursor {
			r.cursor = item.Cursor
			r.news.take(item, r.now())
		}
	}
	return err
}

// read includes all that any stream has been told.
func (r *recent) read(ctx context.Context) news {
	ctx, cancel := context.WithTimeout(ctx, catchUpWait)
	defer cancel()
	for head := r.journal.Head(); r.position() < head && r.advance(ctx) == nil; {
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return news{maps.Clone(r.news.troubles), maps.Clone(r.news.presses), slices.Clone(r.news.notices)}
}

func (r *recent) forget(over devices.Receipt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.news.troubles[over.Device].ID == over.ID {
		delete(r.news.troubles, over.Device)
	}
}

func (n *news) take(item journal.Item, now time.Time) {
	switch {
	case item.Receipt != nil:
		n.takeReceipt(mishap{*item.Receipt, now})
	case item.Event != nil && item.Event.Press != "":
		n.presses[item.Event.Device] = *item.Event
	case item.Alert != nil && item.Alert.Kind == devices.AlertNotice:
		n.notices = append(n.notices[max(len(n.notices)-keptNotices+1, 0):], *item.Alert)
	}
}

// takeReceipt lets no stop for safety hide the failed start that it follows.
func (n *news) takeReceipt(r mishap) {
	earlier, has := n.troubles[r.Device]
	switch {
	case r.Outcome == devices.Superseded, !r.Outcome.Final():
	case r.By == bySafety && (r.Settled() || (has && earlier.Sent && earlier.By != bySafety)):
	case r.Settled():
		delete(n.troubles, r.Device)
	default:
		n.troubles[r.Device] = r
	}
}

// bySafety is the name under which the engine makes its own stops.
const bySafety = "safety"
