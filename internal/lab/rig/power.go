package rig

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/store/journal"
)

// The layout of SQLite's write-ahead log and of its index: https://sqlite.org/walformat.html
const (
	logHeader, frameHeader = 32, 24
	indexHeader            = 100
)

// logEnd is a place in the write-ahead log.
type logEnd struct {
	// salt changes each time the log begins again.
	salt                         uint64
	pageSize, frames, backfilled uint32
}

func readLogEnd(journalPath string) (logEnd, error) {
	index, err := os.Open(journalPath + "-shm")
	if err != nil {
		return logEnd{}, err
	}
	var h [indexHeader]byte
	_, err = index.ReadAt(h[:], 0)
	order := binary.NativeEndian
	end := logEnd{order.Uint64(h[32:]), uint32(order.Uint16(h[14:])), order.Uint32(h[16:]), order.Uint32(h[96:])}
	return end, errors.Join(err, index.Close())
}

// durability follows how much of the log has been synced.
type durability struct {
	mu         sync.Mutex
	synced     logEnd
	justSynced bool
}

func (d *durability) beforeCommit(journalPath string, synced bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.justSynced && !synced {
		d.synced, _ = readLogEnd(journalPath) // without a log there is nothing to lose
	}
	d.justSynced = synced
}

// survives returns how many bytes of the log are surely on disk.
func (d *durability) survives(now logEnd) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	var frames uint32
	switch {
	case d.justSynced || now.backfilled > 0: // a checkpoint syncs the log too
		frames = now.frames
	case d.synced.salt == now.salt:
		frames = d.synced.frames
	}
	return logHeader + int(frames)*int(frameHeader+now.pageSize)
}

func (r *Rig) journalPath() string { return filepath.Join(r.Options.Config.DataDir, journal.FileName) }

// PowerCut ends the gateway as a pulled plug would: the spool and every commit since the last synced one are lost,
// the machine's own relays drop, and the next start is a new boot with a clock that is not yet
// trusted. Call it after synctest.Wait.
func (r *Rig) PowerCut() error {
	defer r.Clock.Reboot()
	defer r.dropRelays()
	if r.Hub == nil {
		return nil
	}
	path := r.journalPath()
	end, err := readLogEnd(path)
	if errors.Is(err, os.ErrNotExist) {
		return r.Kill() // this life has stored nothing
	}
	keep := r.durable.survives(end)
	// Closing SQLite would save everything, so the files are read before and put back after.
	database, databaseErr := os.ReadFile(path)
	log, logErr := os.ReadFile(path + "-wal")
	if err := errors.Join(err, databaseErr, logErr, r.Kill()); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(path+"-shm"), os.RemoveAll(path+journal.SpoolSuffix),
		os.WriteFile(path, database, 0o600), os.WriteFile(path+"-wal", log[:min(keep, len(log))], 0o600))
}

// LoseLog kills the gateway and empties SQLite's write-ahead log, as a faulty card or a careless
// clean-up might. It reports whether the log held anything that the database did not.
func (r *Rig) LoseLog() (lost bool, err error) {
	path := r.journalPath()
	end, endErr := readLogEnd(path)
	database, databaseErr := os.ReadFile(path) // closing SQLite would save everything
	if err := errors.Join(endErr, databaseErr, r.Kill()); err != nil {
		return false, err
	}
	err = errors.Join(os.RemoveAll(path+"-shm"), os.WriteFile(path, database, 0o600), os.WriteFile(path+"-wal", nil, 0o600))
	return end.frames > end.backfilled, err
}

// dropRelays lets go of what runs only while a pin is driven. A latching or motorised valve stays.
func (r *Rig) dropRelays() {
	for _, unit := range r.wired {
		d := unit.Device
		pins, onBoard := catalog.GPIO(unit.Wiring)
		if !onBoard || d.Kind.Power() == "" || (d.Kind == devices.Valve && pins.ForwardPin != "") {
			continue
		}
		if body, err := r.House.Body(d.ID); err == nil {
			body.Press(devices.State{d.Kind.Power(): devices.Bool(pins.Invert)})
		}
	}
}
