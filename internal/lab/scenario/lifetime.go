package scenario

import (
	"context"
	"errors"
	"syscall"
	"testing/synctest"
	"time"

	"readback/internal/hub"
	"readback/internal/lab/scenario/oracle"
	"readback/internal/store/journal"
	"readback/reconcile"
)

// startUp lets a gateway that has started get its first answers.
const startUp = 200 * time.Millisecond

var errDown = errors.New("the gateway is not running; start it with: gateway: start")

func (r *run) start() error {
	if r.rig.Hub != nil {
		return nil
	}
	if r.disk == disks["hung"] {
		r.mountDisk(disk{err: syscall.EIO}) // nothing starts from a disk that hangs
		defer r.mountDisk(r.disk)
	}
	r.life, r.endLife = context.WithCancel(r.ctx)
	r.applyEdits()
	if err := r.rig.Start(); err != nil {
		return err
	}
	r.terminal.hub.Store(r.rig.Hub)
	r.record.Set(oracle.GatewayDown, "", false)
	r.record.Set(oracle.PowerOff, "", false)
	return r.look()
}

// look shows the oracle what the gateway makes of a gap in its listening.
func (r *run) look() error {
	err := r.pass(startUp)
	if h := r.rig.Hub; h != nil {
		r.record.Shown(h.Engine.Devices(owner))
	}
	return err
}

// subscribe follows a new journal from where the last one's subscriber stopped, as a client would.
func (r *run) subscribe(opened reconcile.Journal) reconcile.Journal {
	feed, life := opened.(*journal.Journal), r.life
	r.cursor = min(r.cursor, feed.Head())
	r.work.Go(func() {
		for {
			items, err := feed.Next(life, r.cursor)
			if err != nil {
				return
			}
			for _, item := range items {
				if r.cursor = item.Cursor; item.Stored() {
					r.receive(item.Notice)
				}
			}
		}
	})
	return r.record.Journal(opened)
}

func (r *run) stop() error {
	return r.end(func() error {
		r.record.CleanStop(hub.ShutdownWait)
		err := r.rig.Stop()
		if r.disk != (disk{}) {
			return nil // the last commit fails too
		}
		return err
	}, r.disk == disks["hung"])
}

func (r *run) kill() error { return r.end(r.rig.Kill, true) }

func (r *run) powerCut() error {
	r.record.Set(oracle.PowerOff, "", true)
	if r.rig.Hub == nil {
		return r.rig.PowerCut()
	}
	return r.end(r.rig.PowerCut, true)
}

// loseLog is a plain kill while the disk is bad, since the log may then be an earlier life's.
func (r *run) loseLog() error {
	if r.disk != (disk{}) || (r.rig.Hub != nil && r.rig.Hub.Journal.Fault() != nil) {
		return r.kill()
	}
	return r.end(func() error {
		lost, err := r.rig.LoseLog()
		if lost {
			r.record.Lost()
		}
		return err
	}, true)
}

// end ends the gateway's life. With loseCommit, a commit that waits for the disk never gets there.
func (r *run) end(how func() error, loseCommit bool) error {
	if r.rig.Hub == nil {
		return nil
	}
	synctest.Wait()
	r.record.Set(oracle.GatewayDown, "", true)
	if loseCommit {
		r.mountDisk(disk{err: syscall.EIO})
		defer r.mountDisk(r.disk)
		synctest.Wait()
	}
	err := how()
	r.terminal.hub.Store(nil)
	r.record.Ended()
	r.endLife()
	r.work.Wait()
	return err
}

func (r *run) reload() error {
	if r.rig.Hub == nil {
		return nil
	}
	r.applyEdits()
	cfg := *r.rig.Options.Config
	return r.rig.Hub.Reload(&cfg)
}
