// Package journal keeps writes, events, alerts and small saved values in SQLite,
// and feeds what it has stored to subscribers, in order.
package journal

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/mattn/go-sqlite3"
	"github.com/oklog/ulid/v2"
	"golang.org/x/sys/unix"

	"readback/reconcile"
)

// FileName is the journal's name in the data directory.
const FileName = "journal.db"

// checkedSize is the largest journal that is checked whole at every start.
const checkedSize = 16 << 20

// migrations bring the schema from each version to the next. Released ones must never change.
var migrations = []string{`
CREATE TABLE writes (
	n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, time INTEGER NOT NULL, device TEXT NOT NULL,
	caller TEXT NOT NULL, key TEXT, outcome TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX writes_by_device ON writes (device, n);
CREATE INDEX writes_by_key ON writes (caller, key) WHERE key IS NOT NULL;
CREATE INDEX writes_unfinished ON writes (n) WHERE outcome IN ('pending', 'awaiting_approval');
CREATE TABLE feed (
	n INTEGER PRIMARY KEY, time INTEGER NOT NULL, seq INTEGER, device TEXT, notice TEXT NOT NULL);
CREATE INDEX events_by_device ON feed (device, n) WHERE seq IS NOT NULL;
CREATE TABLE saved (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
`, `
ALTER TABLE feed ADD COLUMN place INTEGER;
CREATE TABLE measurements (
	n INTEGER PRIMARY KEY, time INTEGER NOT NULL, fold INTEGER NOT NULL, seq INTEGER NOT NULL, device TEXT NOT NULL, items BLOB NOT NULL);
CREATE INDEX measurements_by_fold ON measurements (fold, seq);
CREATE INDEX measurements_by_device ON measurements (device, fold);
CREATE TABLE summaries (
	n INTEGER PRIMARY KEY, time INTEGER NOT NULL, fold INTEGER NOT NULL, seq INTEGER NOT NULL, device TEXT NOT NULL, items BLOB NOT NULL);
CREATE INDEX summaries_by_device ON summaries (device, fold);
CREATE TABLE pruned (name TEXT PRIMARY KEY, time INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO pruned SELECT 'feed', time FROM (` + prunedInFormat1 + `);
`}

// ErrInUse means that another process has the data directory.
var ErrInUse = errors.New("another gateway is using this data directory")

var errCorrupt = errors.New("it is damaged")

// Options tune a journal. Zero fields take their defaults.
type Options struct {
	// Keep and MaxRows bound the history of writes, of events and alerts, and of measurements.
	Keep    time.Duration
	MaxRows int64
	// Boot identifies this boot of the machine. A reboot without a clean close may have lost commits.
	Boot string
	// Revocable are the prefixes of saved values that grant something. They are all deleted if
	// the journal has lost a synced commit, since that may have been a revocation.
	Revocable []string
	// BeforeCommit lets a simulation slow down or fail the disk.
	BeforeCommit func(synced bool) error
	Log          *slog.Logger
}

// Journal implements reconcile.Journal.
type Journal struct {
	opts Options
	path string
	lock *os.File
	lost string
	// revoked are the keys that must not be read, even if they could not be deleted.
	revoked []string
	wake    chan struct{}
	quit    chan struct{}
	done    chan struct{}

	// Only the writing goroutine uses these.
	writer         *writer
	openedReadOnly bool
	// snapshot is true while the reader sees the file as it was at the start.
	snapshot bool
	// keepOff is why the files must not be written any more.
	keepOff      error
	progress     progress
	marker       *os.File
	markerFailed bool
	spool        spool

	mu sync.Mutex
	// reader is nil if there is nothing to read.
	reader   *sql.DB
	format   int
	spooled  spooled
	queued   *batch
	fault    error
	stalled  bool
	closed   bool
	unstored unstored
	epoch    string
	seq      int64
	cursor   int64
	openedAt int64
	ring     []Item
	news     chan struct{}
}

// Open locks the data directory and opens its journal. A damaged journal is set aside, and
// one that cannot be written is opened all the same, since stops must work: see Lost and Fault.
func Open(dir string, opts Options) (*Journal, error) {
	opts.Keep, opts.MaxRows = cmp.Or(opts.Keep, 400*24*time.Hour), cmp.Or(opts.MaxRows, 500_000)
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	lock, err := lockDir(dir)
	if err != nil {
		return nil, err
	}
	j := &Journal{
		opts: opts, path: filepath.Join(dir, FileName), lock: lock, queued: newBatch(), news: make(chan struct{}),
		wake: make(chan struct{}, 1), quit: make(chan struct{}), done: make(chan struct{}),
	}
	if err := j.connect(); err != nil {
		return nil, errors.Join(err, j.closeFiles())
	}
	go j.run()
	return j, nil
}

func lockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, fmt.Errorf("data_dir: %w", err)
	}
	// The directory itself takes the lock, which works on a read-only disk too.
	lock, err := os.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("data_dir: %w", err)
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		if errors.Is(err, unix.EWOULDBLOCK) {
			err = ErrInUse
		}
		return nil, errors.Join(fmt.Errorf("%s: %w", dir, err), lock.Close())
	}
	return lock, nil
}

func (j *Journal) connect() error {
	state, err := j.inspect()
	marked, hasMarker := j.readMarker()
	if errors.Is(err, fs.ErrNotExist) && !hasMarker {
		err = nil // a first start
	}
	first := newBatch()
	switch {
	case errors.Is(err, errCorrupt), errors.Is(err, fs.ErrNotExist):
		j.lost = "the journal was " + j.setAside(err)
	case err != nil:
		return err
	case state.Restored:
		j.lost = "the journal was restored from a backup, which lacks what happened since"
	case marked.lostSynced(state):
		j.lost = "the journal was cut short, so every token but the owner's is revoked"
		if err := j.revokeAll(first); err != nil {
			return err
		}
	case marked.lostAny(state, j.opts.Boot):
		j.lost = "the journal was cut short"
	}
	j.epoch, j.seq, j.cursor, j.format = state.Epoch, state.Seq, state.Cursor, state.format
	spoolLost := j.recoverSpool(state)
	j.openedAt = j.cursor
	j.progress.commits = max(state.Commits, marked.commits)
	if j.lost != "" {
		j.opts.Log.Error(j.lost)
	}
	if j.epoch == "" || j.lost != "" || spoolLost || (!state.Closed && state.Boot != j.opts.Boot) {
		j.epoch = ulid.Make().String()
	}
	// Until the engine has latched the loss, the next start must find it again.
	j.unstored.lostUnlatched = j.lost != ""
	first.fold = true
	if err := j.store(first, j.header(false)); err != nil {
		j.release(first, err)
	}
	return nil
}

func (j *Journal) revokeAll(b *batch) error {
	for _, prefix := range j.opts.Revocable {
		granted, err := j.Saved(prefix)
		if err != nil {
			return err
		}
		for key := range granted {
			b.saves[key], j.revoked = nil, append(j.revoked, key)
		}
	}
	return nil
}

// inspect opens the journal for reading and returns its header.
func (j *Journal) inspect() (header, error) {
	info, err := os.Stat(j.path)
	if err != nil {
		return header{}, err
	}
	if info.Size() == 0 {
		return header{}, fs.ErrNotExist
	}
	state, err := j.openReader("mode=ro", info.Size())
	j.openedReadOnly = !j.writable()
	if errors.As(err, &sqlite3.Error{}) {
		// A disk that is full or read-only may leave SQLite unable to make its shared-memory file.
		state, err = j.openReader("immutable=1", info.Size())
		j.snapshot = err == nil
	}
	return state, err
}

func (j *Journal) writable() bool { return unix.Access(filepath.Dir(j.path), unix.W_OK) == nil }

func (j *Journal) openReader(mode string, size int64) (header, error) {
	db, err := openDB(j.path, mode)
	if err != nil {
		return header{}, err
	}
	state, err := readHeader(db)
	if err == nil && (size <= checkedSize || state.Suspect || (!state.Closed && state.Boot != j.opts.Boot)) {
		var verdict string
		if err = db.QueryRow("PRAGMA quick_check(1)").Scan(&verdict); err == nil && verdict != "ok" {
			err = errCorrupt
		}
	}
	if err != nil {
		if isCorruption(err) {
			err = errCorrupt
		}
		return header{}, errors.Join(err, db.Close())
	}
	j.reader = db
	return state, nil
}

func openDB(path, options string) (*sql.DB, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	location := url.URL{Scheme: "file", Path: abs, RawQuery: options + "&_busy_timeout=500&_cache_size=-1000"}
	db, err := sql.Open("sqlite3", location.String())
	if err == nil {
		db.SetMaxOpenConns(2)
	}
	return db, err
}

func isCorruption(err error) bool {
	var failure sqlite3.Error
	return errors.As(err, &failure) && (failure.Code == sqlite3.ErrCorrupt || failure.Code == sqlite3.ErrNotADB)
}

// setAside renames a damaged journal, and says what became of it.
func (j *Journal) setAside(cause error) string {
	aside := j.path + ".damaged-" + time.Now().UTC().Format("20060102T150405") + "-" + strconv.Itoa(os.Getpid())
	moved := false
	for _, suffix := range []string{"-wal", "-shm", ""} {
		err := os.Rename(j.path+suffix, aside+suffix)
		if moved = moved || err == nil; err != nil && !errors.Is(err, fs.ErrNotExist) {
			j.keepOff = errCorrupt
			return "damaged, and cannot be set aside: " + err.Error()
		}
	}
	if !moved && errors.Is(cause, fs.ErrNotExist) {
		return "missing"
	}
	return "damaged, and is kept as " + filepath.Base(aside)
}

// Lost says why earlier history is gone, or is empty if it is not.
func (j *Journal) Lost() string { return j.lost }

// Close stores what is queued and marks the journal as cleanly closed.
func (j *Journal) Close() error { return j.close(true) }

// Abandon closes as a killed process would: what is not yet stored is lost.
func (j *Journal) Abandon() error { return j.close(false) }

func (j *Journal) close(clean bool) error {
	j.mu.Lock()
	already := j.closed
	j.closed = true
	j.mu.Unlock()
	if already {
		return nil
	}
	close(j.quit)
	select {
	case <-j.done:
	case <-time.After(5 * stallAfter):
		return errStalled
	}
	var err error
	if clean {
		j.commit(true)
		err = j.Fault()
	}
	j.mu.Lock()
	j.queued.finish(errClosed)
	j.mu.Unlock()
	return errors.Join(err, j.closeFiles())
}

func (j *Journal) closeFiles() error {
	var errs []error
	if j.reader != nil {
		errs = append(errs, j.reader.Close())
	}
	if j.writer != nil {
		errs = append(errs, j.writer.db.Close())
	}
	j.closeMarker()
	j.spool.close()
	return errors.Join(append(errs, j.lock.Close())...)
}

var _ reconcile.Journal = (*Journal)(nil)
