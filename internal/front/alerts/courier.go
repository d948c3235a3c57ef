package alerts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/clock"
	"readback/internal/config"
	"readback/internal/hub"
	"readback/internal/store/journal"
)

const (
	keyPrefix = "alerts/"

	firstRetry, longestRetry = time.Second, time.Minute
	// saveEvery bounds how much of the journal is read again after a crash.
	saveEvery = 5000
)

// courier delivers to one service, so that one which is down holds up no other.
type courier struct {
	*Sender
	service config.Alert
	log     *slog.Logger
	// key stands for the URL, which is a secret.
	key    string
	outbox outbox
	// cursor is how far the journal has been read, and savedAt how far a restart would know of it.
	cursor, savedAt int64
	pause           time.Duration
	retryAt         time.Time
}

func newCourier(s *Sender, service config.Alert, number int, outboxes map[string]outbox) *courier {
	c := &courier{Sender: s, service: service, key: hash(service.URL), log: s.hub.Log.With("service", number, "type", service.Type)}
	var known bool
	if c.outbox, known = outboxes[c.key]; known {
		c.cursor = min(c.outbox.Cursor, s.hub.Journal.Head())
		c.savedAt = c.cursor
		return c
	}
	// A new service hears of what stands, and of no history.
	c.cursor = s.hub.Journal.Head()
	c.outbox.Cursor = c.cursor
	c.outbox.seed(s.hub.Engine.Alerts(devices.Caller{}))
	c.save()
	return c
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func (c *courier) run(ctx context.Context) {
	for ctx.Err() == nil {
		c.catchUp(ctx)
		due, waiting := c.outbox.due()
		if due.Before(c.retryAt) {
			due = c.retryAt
		}
		switch {
		case !waiting:
			c.read(ctx)
		case due.After(time.Now()):
			until, cancel := context.WithDeadline(ctx, due)
			c.read(until)
			cancel()
		default:
			c.deliver(ctx)
		}
	}
}

func (c *courier) flush(ctx context.Context) {
	c.catchUp(ctx)
	for ctx.Err() == nil && c.deliver(ctx) {
	}
	if c.outbox.Cursor != c.savedAt {
		c.save()
	}
}

func (c *courier) catchUp(ctx context.Context) {
	for head := c.hub.Journal.Head(); c.cursor < head && c.read(ctx); {
	}
}

// read waits for news in the journal, and reports whether there was any.
func (c *courier) read(ctx context.Context) bool {
	items, err := c.hub.Journal.Next(ctx, c.cursor)
	if err != nil {
		_ = clock.Sleep(ctx, firstRetry) // a journal that cannot be read must not make this spin
		return false
	}
	changed := false
	for _, item := range items {
		if c.cursor = item.Cursor; item.Stored() {
			c.outbox.Cursor = item.Cursor
		}
		if item.Alert != nil {
			changed = true
			if lost, full := c.outbox.add(*item.Alert, time.Now()); full {
				c.log.Warn("too many alerts are waiting, so one is dropped", "id", lost.ID)
			}
		}
	}
	if changed || c.outbox.Cursor-c.savedAt >= saveEvery {
		c.save()
	}
	return true
}

// deliver sends the next alert that is due, and reports whether that one is done with.
func (c *courier) deliver(ctx context.Context) bool {
	i := c.outbox.next(time.Now())
	if i < 0 {
		return false
	}
	letter := &c.outbox.Waiting[i]
	first := !letter.Tried
	letter.Tried = true
	switch err := c.send(ctx, letter.Alert); {
	case errors.Is(err, errRejected):
		c.log.Error("an alert is dropped", "id", letter.ID, "error", err)
	case err != nil:
		if c.pause == 0 && ctx.Err() == nil {
			c.log.Warn("an alert was not delivered, and will be tried again", "id", letter.ID, "error", err)
		}
		if first {
			c.save()
		}
		c.pause = min(max(2*c.pause, firstRetry), longestRetry)
		c.retryAt = time.Now().Add(c.pause)
		return false
	case c.pause > 0:
		c.log.Info("alerts are delivered again")
	}
	c.pause = 0
	c.outbox.Waiting = slices.Delete(c.outbox.Waiting, i, i+1)
	c.save()
	return true
}

func (c *courier) save() {
	c.savedAt = c.outbox.Cursor
	save(c.hub, c.key, &c.outbox)
}

// save does not wait for the disk, which may be what the alert is about. The journal retries by itself.
func save(h *hub.Hub, key string, box *outbox) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	_ = journal.Save(ended, h.Journal, keyPrefix+key, box, false)
}
