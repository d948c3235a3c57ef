package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/reconcile"
)

func openFor(t *testing.T, dir string, opts Options) *Journal {
	t.Helper()
	j, err := Open(dir, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = j.Close() })
	return j
}

func addEvents(t *testing.T, j *Journal, count int) devices.Event {
	t.Helper()
	var entry reconcile.Entry
	for range count {
		entry.Notices = append(entry.Notices, reconcile.Notice{Event: &devices.Event{Device: "lamp", Time: time.Now()}})
	}
	if err := j.Append(entry).Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	items, err := j.Next(t.Context(), j.Head()-1)
	if err != nil {
		t.Fatal(err)
	}
	return *items[0].Event
}

func TestASecondGatewayIsRefused(t *testing.T) {
	dir := t.TempDir()
	openFor(t, dir, Options{})
	if _, err := Open(dir, Options{}); !errors.Is(err, ErrInUse) {
		t.Errorf("got %v", err)
	}
}

func TestTheEpochChangesOnlyIfEventsMayBeLost(t *testing.T) {
	for _, c := range []struct {
		clean     bool
		boot      string
		continues bool
	}{{true, "first", true}, {false, "first", true}, {true, "second", true}, {false, "second", false}} {
		dir := t.TempDir()
		j := openFor(t, dir, Options{Boot: "first"})
		before := addEvents(t, j, 3)
		if err := j.close(c.clean); err != nil {
			t.Fatal(err)
		}
		after := addEvents(t, openFor(t, dir, Options{Boot: c.boot}), 1)
		if after.Seq != 4 || (after.Epoch == before.Epoch) != c.continues {
			t.Errorf("%+v: %+v after %+v", c, after, before)
		}
	}
}

func TestAReaderThatFellBehindMissesNoEvent(t *testing.T) {
	j := openFor(t, t.TempDir(), Options{})
	last := addEvents(t, j, ringSize+pageSize+10)
	var seq int64
	for cursor := int64(0); cursor < j.Head(); {
		items, err := j.Next(t.Context(), cursor)
		if err != nil {
			t.Fatal(err)
		}
		for _, item := range items {
			if cursor = item.Cursor; item.Event != nil {
				if seq++; item.Event.Seq != seq {
					t.Fatalf("event %d came in place of %d", item.Event.Seq, seq)
				}
			}
		}
	}
	if seq != last.Seq {
		t.Errorf("%d of %d", seq, last.Seq)
	}
}

func TestRetentionKeepsTheNewestAndTheUnfinished(t *testing.T) {
	j := openFor(t, t.TempDir(), Options{MaxRows: 1000})
	var entry reconcile.Entry
	for i := range 1500 {
		entry.Records = append(entry.Records, reconcile.Record{Receipt: devices.Receipt{ID: fmt.Sprint(i), Outcome: devices.Verified}})
	}
	entry.Records[0].Receipt.Outcome = devices.AwaitingApproval
	if err := j.Append(entry).Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
	addEvents(t, j, 1) // pruning is over once the next commit is
	for id, kept := range map[string]bool{"0": true, "1": false, "499": false, "500": true} {
		if _, err := j.Find(t.Context(), id); (err == nil) != kept {
			t.Errorf("write %s: %v", id, err)
		}
	}
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	dir := t.TempDir()
	j := openFor(t, dir, Options{})
	addEvents(t, j, 1)
	db, err := openDB(j.path, "mode=rw")
	if err == nil {
		_, err = db.Exec("PRAGMA user_version = 99")
	}
	if err := errors.Join(err, db.Close(), j.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir, Options{}); err == nil || !strings.Contains(err.Error(), "format 99") {
		t.Errorf("got %v", err)
	}
	if aside, _ := filepath.Glob(j.path + ".damaged*"); len(aside) > 0 {
		t.Error("it was set aside")
	}
}

func TestDamageInTheMiddleOrAMissingFileIsALoss(t *testing.T) {
	for name, harm := range map[string]func(path string) error{
		"missing": os.Remove,
		"damaged": func(path string) error {
			data, err := os.ReadFile(path)
			copy(data[len(data)/2:], strings.Repeat("\xff", 8192))
			return errors.Join(err, os.WriteFile(path, data, 0o600))
		},
	} {
		dir := t.TempDir()
		j := openFor(t, dir, Options{})
		addEvents(t, j, 1000)
		if err := errors.Join(j.Close(), harm(j.path)); err != nil {
			t.Fatal(err)
		}
		if j = openFor(t, dir, Options{}); !strings.Contains(j.Lost(), name) || j.Fault() != nil {
			t.Errorf("%s: lost %q, fault %v", name, j.Lost(), j.Fault())
		}
	}
}
