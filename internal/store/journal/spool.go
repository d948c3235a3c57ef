package journal

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"time"

	"github.com/oklog/ulid/v2"
)

// A commit to SQLite costs an SD card three pages or more, and meters report all day. So a batch that has only
// measurements and lazy saves is appended to the spool, where it costs some fifty bytes and outlives a killed process
// all the same. Now and then one synced commit folds the spool into the database, and names the next one.
//
// The file is its id, then one compressed stream with a line of JSON for each batch.
// Only the spool that the header names counts: any other has been folded.
const (
	// SpoolSuffix follows the journal's own name.
	SpoolSuffix = "-spool"
	foldEvery   = time.Hour
	// A spool with this many events, which also wait in memory, or this many lines is folded early.
	foldAfterItems, foldAfterLines = 4_096, 20_000
)

// flushMark ends each flush of a compressed stream.
var flushMark = []byte{0, 0, 0xff, 0xff}

// spooled is what one line holds, or all of them.
type spooled struct {
	Items []Item                     `json:"items,omitempty"`
	Saves map[string]json.RawMessage `json:"saves,omitempty"`
}

func (s *spooled) add(more spooled) {
	s.Items = append(s.Items, more.Items...)
	if s.Saves == nil {
		s.Saves = map[string]json.RawMessage{}
	}
	maps.Copy(s.Saves, more.Saves)
}

// spoolMark is what the header says of the spool.
type spoolMark struct {
	ID string `json:"id"`
	// SavesFrom is the first line whose saves are newer than the database's.
	SavesFrom int `json:"saves_from,omitempty"`
}

// spool belongs to the writing goroutine.
type spool struct {
	spoolMark
	// file is nil while it cannot be written. Everything then goes to the database.
	file   *os.File
	stream *flate.Writer
	buffer bytes.Buffer
	lines  int
	began  time.Time
}

// readSpool reports whether the file is the one that was named, and ends where a batch does.
func readSpool(path string, mark spoolMark) (all spooled, lines int, whole bool) {
	data, _ := os.ReadFile(path) // one that cannot be read has no id
	data, named := bytes.CutPrefix(data, []byte(mark.ID))
	if !named {
		return all, 0, false
	}
	for stream := json.NewDecoder(flate.NewReader(bytes.NewReader(data))); ; lines++ {
		var line spooled
		if stream.Decode(&line) != nil {
			return all, lines, len(data) == 0 || bytes.HasSuffix(data, flushMark)
		}
		if lines < mark.SavesFrom {
			line.Saves = nil
		}
		all.add(line)
	}
}

// begin starts the file anew, once the header names it.
func (s *spool) begin(path, id string) (err error) {
	s.close()
	*s = spool{spoolMark: spoolMark{ID: id}, began: time.Now()}
	if s.file, err = os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600); err != nil {
		return err
	}
	return s.write([]byte(id))
}

func (s *spool) append(line spooled) error {
	if s.stream == nil {
		s.stream, _ = flate.NewWriter(&s.buffer, flate.DefaultCompression) // the level is valid
	}
	s.buffer.Reset()
	s.lines++
	if err := errors.Join(json.NewEncoder(s.stream).Encode(line), s.stream.Flush()); err != nil {
		s.close()
		return err
	}
	return s.write(s.buffer.Bytes())
}

func (s *spool) write(data []byte) error {
	_, err := s.file.Write(data)
	if err != nil {
		s.close() // nothing could be read after a torn line
	}
	return err
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // what it holds is in memory too
		s.file = nil
	}
}

// recoverSpool takes on what the last life spooled, and reports whether any of it may be lost.
func (j *Journal) recoverSpool(state header) (lost bool) {
	if state.Spool.ID == "" || state.Restored {
		return false
	}
	all, lines, whole := readSpool(j.path+SpoolSuffix, state.Spool)
	j.spooled, j.spool.spoolMark, j.spool.lines = all, state.Spool, lines
	if n := len(all.Items); n > 0 {
		j.seq, j.cursor = max(j.seq, all.Items[n-1].Event.Seq), max(j.cursor, all.Items[n-1].Cursor)
	}
	return !whole
}

// foldIsDue needs the lock.
func (j *Journal) foldIsDue() bool {
	hasWork := len(j.spooled.Items) > 0 || j.spool.file == nil
	isFull := len(j.spooled.Items) >= foldAfterItems || j.spool.lines >= foldAfterLines
	return isFull || (hasWork && time.Since(j.spool.began) >= foldEvery)
}

// store puts a batch where it belongs.
func (j *Journal) store(b *batch, state header) error {
	b.sync = b.sync || b.fold // the spool is emptied next, so a power cut must not undo its fold
	if err := j.mayStore(b.sync); err != nil {
		return err
	}
	if !b.prompt && !b.sync && j.spool.file != nil {
		err := j.addToSpool(b)
		if err == nil {
			return nil
		}
		j.opts.Log.Warn("the journal's spool cannot be written", "error", err)
	}
	// Only this goroutine changes what is spooled, so it reads that without the lock.
	state.Spool = j.spool.spoolMark
	takesSaves := b.fold || sharesKey(b.saves, j.spooled.Saves)
	if takesSaves {
		var all spooled
		all.add(spooled{Saves: j.spooled.Saves})
		all.add(spooled{Saves: b.saves})
		b.saves, b.marksSpool, state.Spool.SavesFrom = all.Saves, true, j.spool.lines
	}
	if b.fold {
		b.folded, state.Spool = j.spooled.Items, spoolMark{}
		if !state.Closed {
			state.Spool.ID = ulid.Make().String()
		}
	}
	if err := j.storeInDatabase(b, state); err != nil {
		return err
	}
	if takesSaves {
		j.forgetStored(b.fold, state.Spool)
	}
	return j.refreshReader()
}

func sharesKey(a, b map[string]json.RawMessage) bool {
	for key := range a {
		if b[key] != nil {
			return true
		}
	}
	return false
}

func (j *Journal) addToSpool(b *batch) error {
	line := spooled{Saves: b.saves}
	for _, item := range b.items {
		if item.Stored() {
			line.Items = append(line.Items, item)
		}
	}
	if err := j.spool.append(line); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.stalled { // after a stall the batch is stored again, by a commit that ends this spool
		j.spooled.add(line)
	}
	return nil
}

// forgetStored lets go of the spooled saves, and after a fold of the whole spool.
func (j *Journal) forgetStored(folded bool, mark spoolMark) {
	j.mu.Lock()
	j.spooled.Saves = nil
	if folded {
		j.spooled.Items = nil
	}
	j.mu.Unlock()
	var err error
	switch path := j.path + SpoolSuffix; {
	case !folded:
		j.spool.spoolMark = mark
	case mark.ID == "":
		j.spool.close()
		err = os.RemoveAll(path)
	default:
		err = j.spool.begin(path, mark.ID)
	}
	if err != nil {
		j.opts.Log.Warn("the journal's spool cannot be written", "error", err)
	}
}
