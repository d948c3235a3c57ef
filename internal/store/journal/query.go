package journal

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"readback/devices"
	"readback/reconcile"
)

// errEnough ends a query early.
var errEnough = errors.New("enough rows")

func (j *Journal) query(ctx context.Context, query string, args []any, each func(*sql.Rows) error) error {
	j.mu.Lock()
	db := j.reader
	j.mu.Unlock()
	if db == nil {
		return nil
	}
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = each(rows)
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// Saved implements reconcile.Journal.
func (j *Journal) Saved(prefix string) (map[string]json.RawMessage, error) {
	saved := map[string]json.RawMessage{}
	j.mu.Lock()
	newer := maps.Clone(j.spooled.Saves) // first, so that a fold meanwhile hides nothing
	j.mu.Unlock()
	const query = "SELECT key, value FROM saved WHERE key >= ?1 AND key < ?1 || char(1114111)"
	err := j.query(context.Background(), query, []any{prefix}, func(rows *sql.Rows) error {
		var key string
		var value []byte
		err := rows.Scan(&key, &value)
		saved[key] = value
		return err
	})
	for key, value := range newer {
		if strings.HasPrefix(key, prefix) {
			saved[key] = value
		}
	}
	for _, key := range j.revoked {
		delete(saved, key)
	}
	return saved, err
}

// Load returns the values that Save stored under keys with the prefix, by the rest of the key.
func Load[T any](j reconcile.Journal, prefix string) (map[string]T, error) {
	saved, err := j.Saved(prefix)
	values := make(map[string]T, len(saved))
	for key, data := range saved {
		var value T
		if err := json.Unmarshal(data, &value); err != nil {
			return nil, fmt.Errorf("reading %s from the journal: %w", key, err)
		}
		values[key[len(prefix):]] = value
	}
	return values, err
}

func (j *Journal) records(ctx context.Context, clause string, args ...any) ([]reconcile.Record, error) {
	var records []reconcile.Record
	err := j.query(ctx, "SELECT record FROM writes "+clause, args, func(rows *sql.Rows) error {
		var record reconcile.Record
		var data []byte
		if err := rows.Scan(&data); err != nil {
			return err
		}
		err := json.Unmarshal(data, &record)
		records = append(records, record)
		return err
	})
	return records, err
}

func first(records []reconcile.Record, err error) (reconcile.Record, error) {
	if err != nil {
		return reconcile.Record{}, err
	}
	if len(records) == 0 {
		return reconcile.Record{}, devices.ErrNotFound
	}
	return records[0], nil
}

// Unfinished implements reconcile.Journal.
func (j *Journal) Unfinished() ([]reconcile.Record, error) {
	return j.records(context.Background(), "WHERE outcome IN ('pending', 'awaiting_approval') ORDER BY n")
}

// Find implements reconcile.Journal.
func (j *Journal) Find(ctx context.Context, id string) (reconcile.Record, error) {
	return first(j.records(ctx, "WHERE id = ?", id))
}

// FindKey implements reconcile.Journal.
func (j *Journal) FindKey(ctx context.Context, caller, key string) (reconcile.Record, error) {
	return first(j.records(ctx, "WHERE caller = ? AND key = ? ORDER BY n LIMIT 1", caller, key))
}

// Filter chooses writes from the history. Zero fields choose all.
type Filter struct {
	// Devices chooses all only if it is nil.
	Devices []string
	Outcome devices.Outcome
	By      string
	Since   time.Time
	// Before is the id of a write, for paging.
	Before string
	Limit  int
}

// ofDevices begins a WHERE clause. With one device, its index gives the order too.
func ofDevices(ids []string) (clause string, args []any) {
	switch {
	case ids == nil:
		return "WHERE 1", nil
	case len(ids) == 1:
		return "WHERE device = ?", []any{ids[0]}
	}
	list, _ := json.Marshal(ids) // strings always encode
	return "WHERE device IN (SELECT value FROM json_each(?))", []any{string(list)}
}

// Writes returns receipts from the history, newest first.
func (j *Journal) Writes(ctx context.Context, f Filter) ([]devices.Receipt, error) {
	clause, args := ofDevices(f.Devices)
	for _, test := range [][2]string{
		{"outcome = ?", string(f.Outcome)}, {"caller = ?", f.By},
		{"n < (SELECT n FROM writes WHERE id = ?)", f.Before},
	} {
		if test[1] != "" {
			clause, args = clause+" AND "+test[0], append(args, test[1])
		}
	}
	if !f.Since.IsZero() {
		clause, args = clause+" AND time >= ?", append(args, f.Since.UnixMilli())
	}
	records, err := j.records(ctx, clause+" ORDER BY n DESC LIMIT ?", append(args, f.Limit)...)
	receipts := make([]devices.Receipt, len(records))
	for i, record := range records {
		receipts[i] = record.Receipt
	}
	return receipts, err
}

// Backup writes a consistent copy to a new or empty file. The copy is marked, so that a gateway
// which starts from it knows that it has missed something.
func (j *Journal) Backup(ctx context.Context, path string) (err error) {
	_ = j.append(reconcile.Entry{}, true).Wait(ctx) // if the disk takes no more, a copy of the rest is all the more wanted
	source, err := openDB(j.path, "mode=ro")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	if _, err := source.ExecContext(ctx, "VACUUM INTO ?", path); err != nil {
		return err
	}
	backup, err := openDB(path, "mode=rw&_synchronous=FULL")
	if err != nil {
		return err
	}
	_, err = backup.ExecContext(ctx, "UPDATE saved SET value = json_set(value, '$.restored', json('true')) WHERE key = ?", headerKey)
	return errors.Join(err, backup.Close(), os.Chmod(path, 0o600))
}
