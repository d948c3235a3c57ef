package journal

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
)

const headerKey = "journal"

// header is the journal's own saved value.
type header struct {
	Epoch  string `json:"epoch"`
	Seq    int64  `json:"seq"`
	Cursor int64  `json:"cursor"`
	Boot   string `json:"boot"`
	Closed bool   `json:"closed,omitempty"`
	// Commits is compared with the marker.
	Commits int64 `json:"commits,omitempty"`
	// Restored marks a backup, and Suspect a journal in which SQLite has met damage.
	Restored bool `json:"restored,omitempty"`
	Suspect  bool `json:"suspect,omitempty"`
	// Spool is empty after a clean close.
	Spool spoolMark `json:"spool,omitzero"`

	// format is not part of the value.
	format int
}

// header must be called with the lock held, or before the writer runs.
func (j *Journal) header(closed bool) header {
	return header{
		Epoch: j.epoch, Seq: j.seq, Cursor: j.cursor, Boot: j.opts.Boot, Closed: closed,
		Restored: j.unstored.lostUnlatched, Suspect: j.unstored.suspect,
	}
}

func readHeader(db *sql.DB) (header, error) {
	var version int
	if err := db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return header{}, err
	}
	if version > len(migrations) {
		return header{}, fmt.Errorf("the journal has format %d, and this gateway reads up to %d; install the newer gateway again",
			version, len(migrations))
	}
	if version == 0 {
		return header{}, errCorrupt
	}
	var broken int
	if err := db.QueryRow("SELECT count(*) FROM saved WHERE NOT json_valid(value)").Scan(&broken); err != nil {
		return header{}, err
	}
	var value []byte
	err := db.QueryRow("SELECT value FROM saved WHERE key = ?", headerKey).Scan(&value)
	state := header{format: version}
	if errors.Is(err, sql.ErrNoRows) || (err == nil && (broken > 0 || json.Unmarshal(value, &state) != nil)) {
		return header{}, errCorrupt
	}
	return state, err
}
