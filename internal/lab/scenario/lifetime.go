package scenario

import (
	"context"
	"errors"
	"syscall"
	"testing/synctest"
	"time"

	"readback/devices"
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
	if err := r.rig.Start(); err != nil {
		return err
	}
	r.record.Set(oracle.GatewayDown, "", false)
	r.record.Set(oracle.PowerOff, "", false)
	return r.pass(startUp)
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
	r.record.Ended()
	r.endLife()
	r.work.Wait()
	return err
}

func (r *run) reload() error {
	if r.rig.Hub == nil {
		return nil
	}
	cfg := *r.rig.Options.Config
	return r.rig.Hub.Reload(&cfg)
}

// settle stops every fault, and waits until every time limit has run out.
func (r *run) settle() (oracle.Ending, error) {
	r.cpu.setBusy(false)
	errs := []error{r.setNetwork(Network{}), r.setBroker(false), r.setDisk(disk{}), r.syncClock()}
	wait := time.Duration(0)
	for _, body := range r.rig.House.Bodies() {
		errs = append(errs, r.setFaults(body.Device.ID, body.Faults(), false))
		wait = max(wait, r.names.units[body.Device.ID].Limits.MaxOn.Limit())
	}
	if err := errors.Join(append(errs, r.start(), r.pass(min(wait, longestWait)+settleTime))...); err != nil {
		return oracle.Ending{}, err
	}
	h := r.rig.Hub
	ending := oracle.Ending{Devices: h.Devices(owner), Alerts: h.Alerts(owner)}
	unfinished, err := h.Journal.Unfinished()
	for _, record := range unfinished {
		if record.Receipt.Outcome == devices.Pending {
			ending.Unfinished = append(ending.Unfinished, record.Receipt)
		}
	}
	return ending, err
}

// settleTime lets the gateway find what it has missed, and then shut it.
const settleTime = 3 * time.Minute
