package journal

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"readback/devices"
	"readback/reconcile"
)

func rise(from, to float64) devices.Change {
	return devices.Change{From: devices.Number(from), To: devices.Number(to)}
}

func measure(t *testing.T, j *Journal, device string, total float64) {
	t.Helper()
	event := &devices.Event{Device: device, Time: time.Now(), Changes: map[devices.Property]devices.Change{devices.Total: rise(total-1, total)}}
	must(t, j.Append(reconcile.Entry{
		Notices: []reconcile.Notice{{Event: event, Measurement: true}, {Status: device}},
		Saves:   []reconcile.Save{{Key: device, Value: fmt.Append(nil, total), Lazy: true}},
	}).Wait(t.Context()))
}

// seqsAfter is what a subscriber gets who has seen one event.
func seqsAfter(t *testing.T, j *Journal, seq int64) (seqs []int64) {
	t.Helper()
	cursor, err := j.CursorAfterEvent(t.Context(), seq)
	must(t, err)
	for cursor < j.Head() {
		items, err := j.Next(t.Context(), cursor)
		must(t, err)
		for _, item := range items {
			if cursor = item.Cursor; item.Event != nil {
				seqs = append(seqs, item.Event.Seq)
			}
		}
	}
	return seqs
}

func seqsBackwards(t *testing.T, j *Journal, ids []string, page int) (seqs []int64) {
	t.Helper()
	for cursor, more := int64(0), true; more; {
		items, err := j.Events(t.Context(), ids, cursor, page)
		must(t, err)
		for _, item := range items {
			seqs, cursor = append(seqs, item.Event.Seq), item.Cursor
		}
		more = len(items) == page
	}
	slices.Reverse(seqs)
	return seqs
}

func TestNoEventOrValueIsLostBetweenSpoolAndDatabase(t *testing.T) {
	for seed := range uint64(4) {
		synctest.Test(t, func(t *testing.T) {
			random, dir := rand.New(rand.NewPCG(seed, 1)), t.TempDir()
			j := openFor(t, dir, Options{})
			epoch := addEvents(t, j, 1).Epoch
			all, of, values := []int64{1}, map[string][]int64{}, map[string]float64{}
			for step := range 700 {
				meter, seq := fmt.Sprint("m", random.IntN(3)), int64(len(all)+1)
				switch roll := random.IntN(100); {
				case roll < 2:
					must(t, j.close(roll == 0))
					j = openFor(t, dir, Options{})
				case roll < 4:
					time.Sleep(foldEvery)
				case roll < 10:
					values[meter] = -float64(step)
					must(t, Save(t.Context(), j, meter, new(values[meter]), false))
				case roll < 20:
					addEvents(t, j, 1)
					all = append(all, seq)
				default:
					values[meter] = float64(step)
					measure(t, j, meter, values[meter])
					all, of[meter] = append(all, seq), append(of[meter], seq)
				}
			}
			for _, killed := range []bool{false, true} {
				if killed {
					must(t, j.Abandon())
					j = openFor(t, dir, Options{})
				}
				saved, err := Load[float64](j, "m")
				must(t, err)
				for meter, want := range values {
					if got := seqsBackwards(t, j, []string{meter}, 7); saved[meter[1:]] != want || !slices.Equal(got, of[meter]) {
						t.Errorf("seed %d, %s: %v for %v; events %v for %v", seed, meter, saved, want, got, of[meter])
					}
				}
				seen := random.IntN(len(all))
				if !slices.Equal(seqsBackwards(t, j, nil, 50), all) || !slices.Equal(seqsAfter(t, j, int64(seen)), all[seen:]) {
					t.Errorf("seed %d: after %d came %v", seed, seen, seqsAfter(t, j, int64(seen)))
				}
			}
			if last := addEvents(t, j, 1); last.Epoch != epoch || last.Seq != int64(len(all)+1) {
				t.Errorf("seed %d: %+v follows %d events", seed, last, len(all))
			}
		})
	}
}

func TestMeasurementsLeaveTheDatabaseAloneUntilTheFold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := openFor(t, t.TempDir(), Options{})
		size := func(suffix string) int64 {
			info, err := os.Stat(j.path + suffix)
			must(t, err)
			return info.Size()
		}
		before := size("-wal")
		for total := range 100 {
			measure(t, j, "meter", float64(total))
			time.Sleep(30 * time.Second)
		}
		if size("-wal") != before || size(SpoolSuffix) > 100*100 {
			t.Errorf("the log grew by %d bytes, and the spool has %d", size("-wal")-before, size(SpoolSuffix))
		}
		time.Sleep(foldEvery)
		if size("-wal") == before || size(SpoolSuffix) > 100 {
			t.Errorf("it was not folded: the spool has %d bytes", size(SpoolSuffix))
		}
	})
}

func TestAHarmedSpoolChangesTheEpochAndLatchesNothing(t *testing.T) {
	for name, harm := range map[string]func(path string) error{
		"missing": os.Remove,
		"empty":   func(path string) error { return os.Truncate(path, 0) },
		"torn":    func(path string) error { return os.Truncate(path, 100) },
	} {
		dir := t.TempDir()
		j := openFor(t, dir, Options{})
		before := addEvents(t, j, 1)
		measure(t, j, "meter", 1)
		must(t, errors.Join(j.Abandon(), harm(j.path+SpoolSuffix)))
		j = openFor(t, dir, Options{})
		if after := addEvents(t, j, 1); after.Epoch == before.Epoch || j.Lost() != "" {
			t.Errorf("%s: %+v, lost %q", name, after, j.Lost())
		}
	}
}

func TestMeasurementsOutlastABrokenDiskAndAreInABackup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := make(chan error, 1)
		j := openFor(t, t.TempDir(), Options{BeforeCommit: func(bool) error {
			select {
			case err := <-broken:
				return err
			default:
				return nil
			}
		}})
		measure(t, j, "meter", 1)
		broken <- errors.New("full")
		entry := reconcile.Entry{Notices: []reconcile.Notice{{Event: &devices.Event{Device: "meter"}, Measurement: true}}}
		if j.Append(entry).Wait(t.Context()) == nil {
			t.Error("it was called stored")
		}
		time.Sleep(2 * retryEvery)
		measure(t, j, "meter", 3)
		dir := t.TempDir()
		must(t, j.Backup(t.Context(), filepath.Join(dir, FileName)))
		if got := seqsBackwards(t, openFor(t, dir, Options{}), nil, 10); !slices.Equal(got, []int64{1, 2, 3}) {
			t.Errorf("the backup has %v", got)
		}
	})
}

func TestMetersPushNothingOutOfTheHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := openFor(t, t.TempDir(), Options{MaxRows: 3})
		addEvents(t, j, 1)
		for total := range 40 {
			measure(t, j, "meter", float64(total))
			time.Sleep(31*time.Minute + time.Millisecond)
		}
		addEvents(t, j, 1)
		time.Sleep(2 * pruneEvery)
		ofLamp, lampErr := j.PrunedBefore(t.Context(), []string{"lamp"})
		ofMeter, meterErr := j.PrunedBefore(t.Context(), []string{"meter"})
		must(t, errors.Join(lampErr, meterErr))
		if got := seqsBackwards(t, j, []string{"lamp"}, 10); len(got) != 2 || !ofLamp.IsZero() || ofMeter.IsZero() {
			t.Errorf("the lamp has %v since %v, and the meter's begin %v", got, ofLamp, ofMeter)
		}
		addEvents(t, j, 10)
		time.Sleep(2 * pruneEvery)
		if since, _ := j.PrunedBefore(t.Context(), []string{"lamp"}); since.IsZero() || len(seqsBackwards(t, j, []string{"lamp"}, 10)) != 6 {
			t.Errorf("the lamp's own events must be bounded: %v since %v", seqsBackwards(t, j, []string{"lamp"}, 10), since)
		}
	})
}

// digest is what questions ask of events: what was counted in each quarter of an hour, the extremes and the last value.
func digest(items []Item) string {
	counted, least, most, last := map[int64]float64{}, math.Inf(1), math.Inf(-1), 0.0
	for _, item := range items {
		total := item.Event.Changes[devices.Total]
		counted[item.Event.Time.Truncate(thinTo).Unix()] += max(total.To.Number()-total.From.Number(), 0)
		if value, changed := item.Event.Changes[devices.Measured]; changed {
			last = value.To.Number()
			least, most = min(least, last), max(most, last)
		}
	}
	return fmt.Sprint(counted, least, most, last)
}

func TestThinningKeepsTotalsAndExtremes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var items []Item
		var value, total float64
		breaks := 0
		for i := range 120 {
			nextValue, nextTotal := float64(random.IntN(3000)), total+float64(random.IntN(5))
			roll := random.IntN(100)
			if roll == 0 {
				nextTotal = 0
			}
			changes := map[devices.Property]devices.Change{devices.Measured: rise(value, nextValue)}
			if nextTotal != total {
				changes[devices.Total] = rise(total, nextTotal)
			}
			if value, total = nextValue, nextTotal; roll <= 1 {
				breaks++
			}
			if roll != 1 { // otherwise it shared a commit, and is in the feed
				items = append(items, Item{Notice: reconcile.Notice{Event: &devices.Event{Time: time.Unix(int64(30*i), 0), Changes: changes}}})
			}
		}
		if kept := thin(items); digest(kept) != digest(items) || len(kept) > 6+2*breaks {
			t.Fatalf("%d events give %s, and the %d kept %s", len(items), digest(items), len(kept), digest(kept))
		}
	}
}
