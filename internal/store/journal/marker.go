package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// MarkerName exists once there has been a journal. It says how far that had come, so that one
// which is missing, empty or cut short is noticed.
const MarkerName = "journal.exists"

// progress is what the marker holds. It is written after each commit and never synced, so it may
// lag behind the journal, and is never ahead of a whole one.
type progress struct {
	// commits counts the headers that were stored, and synced is the count at the last sync.
	commits, synced int64
	boot            string
}

// The numbers have a fixed width, so that each form overwrites the last.
const progressForm = "%020d %020d %q\n"

func (j *Journal) markerPath() string { return filepath.Join(filepath.Dir(j.path), MarkerName) }

// readMarker reports whether there is one. One that is empty or torn has no progress.
func (j *Journal) readMarker() (p progress, exists bool) {
	data, err := os.ReadFile(j.markerPath())
	if _, scanErr := fmt.Sscanf(string(data), "%d %d %q", &p.commits, &p.synced, &p.boot); scanErr != nil {
		p = progress{}
	}
	return p, !errors.Is(err, fs.ErrNotExist)
}

func (j *Journal) writeMarker() {
	var err error
	if j.marker == nil {
		j.marker, err = os.OpenFile(j.markerPath(), os.O_CREATE|os.O_WRONLY, 0o600)
	}
	if err == nil {
		_, err = j.marker.WriteAt(fmt.Appendf(nil, progressForm, j.progress.commits, j.progress.synced, j.opts.Boot), 0)
	}
	if err != nil && !j.markerFailed {
		j.opts.Log.Warn("the journal's marker cannot be written", "error", err)
	}
	j.markerFailed = err != nil
}

// lostSynced reports whether the journal lacks a commit that was promised to last.
func (p progress) lostSynced(h header) bool { return h.Commits < p.synced }

// lostAny allows for a reboot, which may take the commits that were not synced.
func (p progress) lostAny(h header, boot string) bool {
	return p.lostSynced(h) || (p.boot == boot && h.Commits < p.commits)
}

var errTampered = errors.New("its files were removed or cut short while the gateway ran; restart the gateway")

// files are the database and its write-ahead log as they were last seen. While SQLite has them
// open they only grow, and it would go on writing to one that has been removed.
type files [2]fs.FileInfo

// intact looks at the files again.
func (seen *files) intact(path string) bool {
	for i, suffix := range []string{"", "-wal"} {
		now, err := os.Stat(path + suffix)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			continue // a disk that fails does so in the commit too
		}
		if before := seen[i]; before != nil && (err != nil || !os.SameFile(before, now) || now.Size() < before.Size()) {
			return false
		}
		seen[i] = now
	}
	return true
}

// checkFiles keeps the journal off files that have been tampered with, for the rest of this life.
func (j *Journal) checkFiles() error {
	if j.keepOff != nil || j.writer == nil || j.writer.files.intact(j.path) {
		return j.keepOff
	}
	j.keepOff = errTampered
	// What happens from now on is lost, and the next start must know.
	j.progress.commits++
	j.progress.synced = j.progress.commits
	j.closeMarker()
	j.writeMarker()
	return j.keepOff
}

func (j *Journal) closeMarker() {
	if j.marker != nil {
		_ = j.marker.Close() // it may lag
		j.marker = nil
	}
}
