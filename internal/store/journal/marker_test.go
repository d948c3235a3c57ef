package journal

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"readback/reconcile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// killedCopy is the data directory as kill -9 would leave it now.
func killedCopy(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	must(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func TestALostLogIsNoticedAndBringsNoTokenBack(t *testing.T) {
	dir, opts, yes := t.TempDir(), Options{Boot: "one", Revocable: []string{"token/"}}, true
	j := openFor(t, dir, opts)
	must(t, Save(t.Context(), j, "token/guest", &yes, true))
	must(t, j.Close())
	j = openFor(t, dir, opts)
	must(t, Save[bool](t.Context(), j, "token/guest", nil, true))
	before := addEvents(t, j, 3)

	if whole := openFor(t, killedCopy(t, dir), opts); whole.Lost() != "" {
		t.Errorf("after a plain kill: %s", whole.Lost())
	}
	cut := killedCopy(t, dir)
	must(t, os.Truncate(filepath.Join(cut, FileName+"-wal"), 0))
	for range 2 { // the engine has not latched the loss, so it is found again
		j = openFor(t, cut, opts)
		tokens, err := j.Saved("token/")
		if after := addEvents(t, j, 1); err != nil || j.Lost() == "" || len(tokens) > 0 || after.Epoch == before.Epoch {
			t.Errorf("lost %q, tokens %s, epoch %s after %s, %v", j.Lost(), tokens, after.Epoch, before.Epoch, err)
		}
		must(t, j.Close())
	}
}

func TestFilesThatGoWhileItRunsAreNoticed(t *testing.T) {
	for name, tamper := range map[string]func(path string) error{
		"removed":     os.Remove,
		"log removed": func(path string) error { return os.Remove(path + "-wal") },
		"log cut":     func(path string) error { return os.Truncate(path+"-wal", 0) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			j := openFor(t, dir, Options{})
			must(t, tamper(filepath.Join(dir, FileName)))
			if err := j.Append(reconcile.Entry{Sync: true}).Wait(t.Context()); !errors.Is(err, errTampered) || j.Fault() == nil {
				t.Errorf("a start would be taken as stored: %v", err)
			}
			_ = j.Close()
			if openFor(t, dir, Options{}).Lost() == "" {
				t.Error("the next start does not know")
			}
		})
	}
}

func TestItOpensWithWhatItKnewIfSQLiteCannotMakeItsFiles(t *testing.T) {
	dir, yes := t.TempDir(), true
	j := openFor(t, dir, Options{})
	must(t, Save(t.Context(), j, "latch", &yes, true))
	must(t, j.Close())
	// A link to nowhere stands in for a full disk.
	shared := filepath.Join(dir, FileName+"-shm")
	must(t, os.RemoveAll(shared))
	must(t, os.Symlink(filepath.Join(dir, "no", "room"), shared))
	j = openFor(t, dir, Options{})
	if saved, err := j.Saved("latch"); err != nil || len(saved) != 1 || j.Fault() == nil || j.Lost() != "" {
		t.Fatalf("saved %s, %v; fault %v; lost %q", saved, err, j.Fault(), j.Lost())
	}
	must(t, os.Remove(shared))
	must(t, Save(t.Context(), j, "latch2", &yes, true))
	must(t, Save(t.Context(), j, "latch3", &yes, true))
	if saved, err := j.Saved("latch"); err != nil || len(saved) != 3 {
		t.Errorf("with room again: %s, %v", saved, err)
	}
}

func TestAMigrationThatIsKilledHalfwayIsDoneAgain(t *testing.T) {
	dir := t.TempDir()
	j := openFor(t, dir, Options{})
	addEvents(t, j, 3)
	must(t, j.Close())
	released := migrations
	t.Cleanup(func() { migrations = released })
	// It is larger than the cache, so that part of it reaches the disk.
	migrations = append(released[:len(released):len(released)], "UPDATE feed SET seq = seq + 100; CREATE TABLE next AS SELECT zeroblob(4000000)")

	w, err := openWriter(filepath.Join(dir, FileName))
	must(t, err)
	var killed string
	must(t, w.transact(true, func() error {
		err := w.migrate()
		killed = killedCopy(t, dir)
		return err
	}))
	must(t, w.db.Close())
	j = openFor(t, killed, Options{})
	var sum int
	must(t, j.reader.QueryRow("SELECT sum(seq) FROM feed").Scan(&sum))
	if sum != 306 || j.Lost() != "" {
		t.Errorf("the events add up to %d; lost %q", sum, j.Lost())
	}
}
