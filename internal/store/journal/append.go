package journal

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/reconcile"
)

const (
	// stallAfter is how long a commit may take before the disk counts as broken.
	stallAfter = 2 * time.Second
	retryEvery = 5 * time.Second
	pruneEvery = time.Hour
	pruneAfter = 1_000 // rows
	// maxUnstored bounds the records, and the notices, kept for when storage works again.
	maxUnstored = 2_000
)

var (
	errStalled = errors.New("the disk does not answer")
	errClosed  = errors.New("the journal is closed")
)

// batch is the entries that share one commit.
type batch struct {
	records []reconcile.Record
	items   []Item
	saves   map[string]json.RawMessage
	sync    bool
	// prompt is true if the batch has anything that the spool does not take.
	prompt bool
	// fold asks that the spool be emptied into the database.
	fold bool
	// folded are the spool's events, and marksSpool is true if the header has news of it.
	folded     []Item
	marksSpool bool

	done chan struct{}
	err  error
}

// unstored is what failed commits left to be tried again.
type unstored struct {
	records       []reconcile.Record
	items         []Item
	saves         map[string]json.RawMessage
	lostUnlatched bool
	suspect       bool
}

func newBatch() *batch {
	return &batch{saves: map[string]json.RawMessage{}, done: make(chan struct{})}
}

// Wait implements reconcile.Commit.
func (b *batch) Wait(ctx context.Context) error {
	select {
	case <-b.done:
		return b.err
	case <-ctx.Done():
		return errStalled
	}
}

func (b *batch) finished() bool {
	select {
	case <-b.done:
		return true
	default:
		return false
	}
}

func (b *batch) finish(err error) {
	if !b.finished() {
		b.err = err
		close(b.done)
	}
}

func (b *batch) needsHeader() bool {
	return b.sync || b.fold || b.marksSpool || slices.ContainsFunc(b.items, Item.Stored)
}

func (b *batch) needsDisk() bool { return b.needsHeader() || len(b.records) > 0 || len(b.saves) > 0 }

// Append implements reconcile.Journal.
func (j *Journal) Append(entry reconcile.Entry) reconcile.Commit { return j.append(entry, false) }

func (j *Journal) append(entry reconcile.Entry, fold bool) *batch {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.closed {
		refused := newBatch()
		refused.finish(errClosed)
		return refused
	}
	b := j.queued
	b.records = append(b.records, entry.Records...)
	b.prompt = b.prompt || len(entry.Records) > 0
	for _, notice := range entry.Notices {
		item := Item{Notice: notice}
		b.items = append(b.items, item)
		measured := notice.Measurement && notice.Event != nil
		b.prompt = b.prompt || (item.Stored() && !measured)
	}
	for _, save := range entry.Saves {
		b.saves[save.Key] = save.Value
		b.prompt = b.prompt || !save.Lazy || save.Value == nil
	}
	b.sync, b.fold = b.sync || entry.Sync, b.fold || fold
	if j.stalled {
		j.release(j.take(), errStalled)
		return b
	}
	select {
	case j.wake <- struct{}{}:
	default:
	}
	return b
}

// Save stores one value, which is synced if asked. A nil value deletes the key.
func Save[T any](ctx context.Context, j reconcile.Journal, key string, value *T, synced bool) error {
	save := reconcile.Save{Key: key}
	if value != nil {
		var err error
		if save.Value, err = json.Marshal(value); err != nil {
			return err
		}
	}
	return j.Append(reconcile.Entry{Saves: []reconcile.Save{save}, Sync: synced}).Wait(ctx)
}

// SaveLazily stores a value that changes all day, and that a power cut may set back.
func SaveLazily[T any](ctx context.Context, j reconcile.Journal, key string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return j.Append(reconcile.Entry{Saves: []reconcile.Save{{Key: key, Value: data, Lazy: true}}}).Wait(ctx)
}

// Fault implements reconcile.Journal.
func (j *Journal) Fault() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.fault
}

func (j *Journal) run() {
	defer close(j.done)
	tick := time.NewTicker(retryEvery)
	defer tick.Stop()
	var prunedAt time.Time
	rows := 0
	for {
		select {
		case <-j.quit:
			return
		case <-j.wake:
			rows += j.commit(false)
		case <-tick.C:
			rows += j.tend()
		}
		if j.writer != nil && j.keepOff == nil && (rows >= pruneAfter || time.Since(prunedAt) >= pruneEvery) {
			more, err := j.writer.prune(j.opts)
			if err != nil {
				j.opts.Log.Warn("old history cannot be deleted", "error", err)
			}
			if prunedAt = time.Now(); !more {
				rows = 0
			}
		}
	}
}

// tend looks at the files, folds the spool when that is due, and tries again after a fault.
func (j *Journal) tend() (rows int) {
	err := j.checkFiles()
	j.mu.Lock()
	if err != nil {
		j.fail(err)
	}
	j.queued.fold = j.queued.fold || j.foldIsDue()
	j.mu.Unlock()
	return j.commit(false)
}

// take numbers the queued batch and starts a new one. The lock must be held.
func (j *Journal) take() *batch {
	b := j.queued
	j.queued = newBatch()
	for i := range b.items {
		j.cursor++
		b.items[i].Cursor = j.cursor
		if b.items[i].Event != nil {
			j.seq++
			event := *b.items[i].Event
			event.Seq = j.seq
			b.items[i].Event = &event
		}
		b.items[i] = b.items[i].stamped(j.epoch, true)
	}
	return b
}

// commit stores what is queued, with whatever failed before, and returns the number of rows.
func (j *Journal) commit(closing bool) int {
	j.mu.Lock()
	b := j.take()
	if !b.needsDisk() && j.fault == nil && !closing {
		defer j.mu.Unlock()
		j.release(b, nil)
		return 0
	}
	retry := j.unstored
	all := b
	if j.fault != nil || closing {
		all = &batch{
			records: append(retry.records, b.records...), items: append(retry.items, b.items...),
			saves: map[string]json.RawMessage{}, sync: true, fold: true,
		}
		maps.Copy(all.saves, retry.saves)
		maps.Copy(all.saves, b.saves)
		j.unstored.records, j.unstored.items, j.unstored.saves = nil, nil, nil
	}
	if len(all.saves) > 0 && all.sync {
		j.unstored.lostUnlatched = false
	}
	state := j.header(closing)
	j.mu.Unlock()

	// A stall releases b while the disk still works on it, so the disk gets a copy.
	work := batch{records: all.records, items: slices.Clone(all.items), saves: all.saves, sync: all.sync, prompt: all.prompt, fold: all.fold}
	watchdog := time.AfterFunc(stallAfter, func() { j.stall(b) })
	err := j.store(&work, state)
	watchdog.Stop()

	j.mu.Lock()
	defer j.mu.Unlock()
	if err != nil && all != b {
		j.keepOlder(retry)
	}
	j.release(b, err)
	j.stalled = false
	switch pending := len(j.unstored.records) + len(j.unstored.items) + len(j.unstored.saves); {
	case err != nil:
	case pending > 0:
		select { // what came in during a stall goes next
		case j.wake <- struct{}{}:
		default:
		}
	case j.fault != nil:
		j.fault = nil
		j.opts.Log.Info("the journal can be written again")
	}
	return len(work.records) + len(work.items) + len(work.folded)
}

// stall lets everyone go on without the disk while a commit hangs.
func (j *Journal) stall(hanging *batch) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !hanging.finished() {
		j.stalled = true
		j.release(hanging, errStalled)
		j.release(j.take(), errStalled)
	}
}

// release tells a batch's waiters and subscribers how it ended. The lock must be held.
func (j *Journal) release(b *batch, err error) {
	if b.finished() {
		return
	}
	if err != nil {
		j.fail(err)
		for i, item := range b.items {
			if b.items[i] = item.stamped(j.epoch, false); item.Stored() {
				j.unstored.items = append(j.unstored.items, b.items[i])
			}
		}
		j.unstored.records = newest(append(j.unstored.records, b.records...), maxUnstored)
		j.unstored.items = newest(j.unstored.items, maxUnstored)
		if j.unstored.saves == nil {
			j.unstored.saves = map[string]json.RawMessage{}
		}
		maps.Copy(j.unstored.saves, b.saves)
	}
	j.publish(b.items)
	b.records, b.items, b.saves = nil, nil, nil
	b.finish(err)
}

// keepOlder puts back what a failed retry had taken, beneath what has come since.
func (j *Journal) keepOlder(older unstored) {
	u := &j.unstored
	u.records = newest(append(older.records, u.records...), maxUnstored)
	u.items = newest(append(older.items, u.items...), maxUnstored)
	if older.saves != nil {
		maps.Copy(older.saves, u.saves)
		u.saves = older.saves
	}
}

func (j *Journal) fail(err error) {
	if j.fault == nil {
		j.epoch = ulid.Make().String()
		j.opts.Log.Error("the journal cannot be written", "error", err)
	}
	j.fault = err
	j.unstored.suspect = j.unstored.suspect || isCorruption(err)
}

func newest[T any](list []T, limit int) []T { return list[max(len(list)-limit, 0):] }
