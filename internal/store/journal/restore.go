package journal

import (
	"database/sql"
	"errors"
	"io"
	"strings"

	"readback/reconcile"
)

// Owns reports whether a name in the data directory is the journal's, or that of a file which goes with it.
func Owns(name string) bool { return strings.HasPrefix(name, FileName) || name == MarkerName }

// Lock keeps gateways out of a data directory until it is closed. It fails with ErrInUse if one is there.
func Lock(dir string) (io.Closer, error) { return lockDir(dir) }

// Check reads a journal's file from end to end, and says why a gateway could not start from it.
func Check(path string) error {
	db, err := openDB(path, "mode=ro")
	if err != nil {
		return err
	}
	if err = checkWhole(db); isCorruption(err) {
		err = errCorrupt
	}
	return errors.Join(err, db.Close())
}

func checkWhole(db *sql.DB) error {
	if _, err := readHeader(db); err != nil {
		return err
	}
	var verdict string
	err := db.QueryRow("PRAGMA integrity_check(1)").Scan(&verdict)
	if err == nil && verdict != "ok" {
		return errCorrupt
	}
	return err
}

// MarkRestored gives a copy the mark of a backup, which one made by hand lacks, and adds saved values to it.
func MarkRestored(path string, saves []reconcile.Save) error {
	db, err := openDB(path, "mode=rw&_synchronous=FULL")
	if err != nil {
		return err
	}
	_, err = db.Exec("UPDATE saved SET value = json_set(value, '$.restored', json('true')) WHERE key = ?", headerKey)
	for _, save := range saves {
		if err == nil {
			_, err = db.Exec("INSERT OR REPLACE INTO saved (key, value) VALUES (?, ?)", save.Key, string(save.Value))
		}
	}
	return errors.Join(err, db.Close())
}
