package journal

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"readback/reconcile"
)

// writer is the one connection that writes.
type writer struct {
	db         *sql.DB
	statements map[string]*sql.Stmt
	synced     bool
	files      files
	// place is that of the feed's newest row.
	place int64
}

func openWriter(path string) (*writer, error) {
	// SQLite gives its other files the mode of this one. An existing file must not be opened
	// here, because closing it would drop the locks that SQLite holds on it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
	db, err := openDB(path, "_journal_mode=WAL&_synchronous=NORMAL")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return &writer{db: db, statements: map[string]*sql.Stmt{}}, nil
}

func (w *writer) exec(query string, args ...any) error {
	statement := w.statements[query]
	if statement == nil {
		var err error
		if statement, err = w.db.Prepare(query); err != nil {
			return err
		}
		w.statements[query] = statement
	}
	_, err := statement.Exec(args...)
	return err
}

func (w *writer) transact(synced bool, work func() error) error {
	if synced != w.synced {
		level := "NORMAL"
		if synced {
			level = "FULL"
		}
		if _, err := w.db.Exec("PRAGMA synchronous = " + level); err != nil {
			return err
		}
		w.synced = synced
	}
	if err := w.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	err := work()
	if err == nil {
		err = w.exec("COMMIT")
	}
	if err != nil {
		_ = w.exec("ROLLBACK") // SQLite may have rolled back by itself
	}
	return err
}

func (w *writer) migrate() error {
	var version int
	if err := w.db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	for ; version < len(migrations); version++ {
		if _, err := w.db.Exec(fmt.Sprintf("%s; PRAGMA user_version = %d", migrations[version], version+1)); err != nil {
			return fmt.Errorf("migrating to format %d: %w", version+1, err)
		}
	}
	return w.db.QueryRow("SELECT coalesce((SELECT " + feedPlace + " FROM feed ORDER BY n DESC LIMIT 1), 0)").Scan(&w.place)
}

func (j *Journal) mayStore(synced bool) error {
	if j.opts.BeforeCommit != nil {
		if err := j.opts.BeforeCommit(synced); err != nil {
			return err
		}
	}
	// Looking costs two system calls, so other commits leave it to the timer.
	if synced || j.keepOff != nil {
		return j.checkFiles()
	}
	return nil
}

// storeInDatabase writes a batch in one transaction, connecting first if need be.
func (j *Journal) storeInDatabase(b *batch, state header) error {
	state.Commits = j.progress.commits + 1
	w, connecting := j.writer, j.writer == nil
	if connecting {
		j.dropReadOnlyReader()
		var err error
		if w, err = openWriter(j.path); err != nil {
			return err
		}
	}
	err := w.transact(b.sync, func() error {
		if connecting {
			if err := w.migrate(); err != nil {
				return err
			}
		}
		return w.write(b, state)
	})
	if err != nil {
		j.writer = nil // a remounted disk needs a new connection
		return errors.Join(err, w.db.Close())
	}
	j.writer = w
	if b.needsHeader() {
		j.noteCommit(b.sync)
	}
	if connecting {
		w.files.intact(j.path)
	}
	return nil
}

// refreshReader follows a commit, after which the database is there to be read, in the newest format.
func (j *Journal) refreshReader() error {
	if j.snapshot {
		return j.dropSnapshot()
	}
	return j.ensureReader()
}

func (j *Journal) noteCommit(synced bool) {
	j.progress.commits++
	if synced {
		j.progress.synced = j.progress.commits
	}
	j.writeMarker()
}

// dropSnapshot takes a reader that sees new commits. Closing the old one drops
// this process's locks on the file, so the writer must connect anew too.
func (j *Journal) dropSnapshot() error {
	reader, err := openDB(j.path, "mode=ro")
	if err != nil {
		return err
	}
	err = j.writer.db.Close()
	j.mu.Lock()
	defer j.mu.Unlock()
	err = errors.Join(err, j.reader.Close())
	j.reader, j.format = reader, len(migrations)
	j.writer, j.snapshot, j.openedReadOnly = nil, false, false
	return err
}

// dropReadOnlyReader lets go of a disk that was read-only at the start and no longer is.
// While that reader is open, SQLite keeps its shared memory read-only for the writer too.
func (j *Journal) dropReadOnlyReader() {
	if !j.openedReadOnly || j.snapshot || !j.writable() {
		return
	}
	j.mu.Lock()
	reader := j.reader
	j.reader, j.openedReadOnly = nil, false
	j.mu.Unlock()
	if reader != nil {
		_ = reader.Close() // it has written nothing
	}
}

func (j *Journal) ensureReader() (err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.format = len(migrations)
	if j.reader == nil {
		j.reader, err = openDB(j.path, "mode=ro")
	}
	return err
}

func (w *writer) write(b *batch, state header) error {
	if err := w.writeFold(b.folded); err != nil {
		return err
	}
	for _, record := range b.records {
		if err := w.writeRecord(record); err != nil {
			return err
		}
	}
	for _, item := range b.items {
		if !item.Stored() {
			continue
		}
		if err := w.writeItem(item); err != nil {
			return err
		}
	}
	for key, value := range b.saves {
		if err := w.save(key, value); err != nil {
			return err
		}
	}
	if !b.needsHeader() {
		return nil
	}
	value, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return w.save(headerKey, value)
}

func (w *writer) save(key string, value []byte) error {
	if value == nil {
		return w.exec("DELETE FROM saved WHERE key = ?", key)
	}
	return w.exec("INSERT INTO saved VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value", key, string(value))
}

func (w *writer) writeRecord(record reconcile.Record) error {
	record.Receipt.Durable = true
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	r := record.Receipt
	return w.exec(`INSERT INTO writes (id, time, device, caller, key, outcome, record) VALUES (?, ?, ?, ?, nullif(?, ''), ?, ?)
		ON CONFLICT (id) DO UPDATE SET outcome = excluded.outcome, record = excluded.record`,
		r.ID, r.Time.UnixMilli(), r.Device, record.Caller.Name, record.Key, string(r.Outcome), string(data))
}

func (w *writer) writeItem(item Item) error {
	data, err := json.Marshal(item.Notice)
	if err != nil {
		return err
	}
	const insert = "INSERT OR REPLACE INTO feed VALUES (?, ?, nullif(?, 0), nullif(?, ''), ?, ?)"
	w.place++
	switch {
	case item.Event != nil:
		return w.exec(insert, item.Cursor, item.Event.Time.UnixMilli(), item.Event.Seq, item.Event.Device, string(data), w.place)
	case item.Receipt != nil:
		return w.exec(insert, item.Cursor, item.Receipt.Time.UnixMilli(), 0, "", string(data), w.place)
	}
	return w.exec(insert, item.Cursor, item.Alert.Time.UnixMilli(), 0, "", string(data), w.place)
}
