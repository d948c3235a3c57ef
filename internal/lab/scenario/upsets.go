package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"readback/devices"
	"readback/internal/lab/membroker"
	"readback/internal/lab/scenario/oracle"
	"readback/simulators"
)

const (
	// longestWait keeps one step from simulating for minutes.
	longestWait  = 31 * 24 * time.Hour
	longestDelay = time.Minute
	slowCommit   = 300 * time.Millisecond
)

// upset is something that happens to the house or to the machine.
type upset func(*run) error

var gatewayUpsets = map[Word]upset{
	"start":     (*run).start,
	"stop":      (*run).stop,
	"kill":      (*run).kill,
	"power_cut": (*run).powerCut,
	"lose_log":  (*run).loseLog,
	"restart":   func(r *run) error { return errors.Join(r.stop(), r.start()) },
	"crash":     func(r *run) error { return errors.Join(r.kill(), r.start()) },
	"reload":    (*run).reload,
}

var brokerUpsets = map[Word]upset{
	"down":    func(r *run) error { return r.setBroker(true) },
	"up":      func(r *run) error { return r.setBroker(false) },
	"restart": func(r *run) error { return errors.Join(r.setBroker(true), r.setBroker(false)) },
}

var linkUpsets = map[Word]upset{
	"down": func(r *run) error { return r.setLink(true) },
	"up":   func(r *run) error { return errors.Join(r.setLink(false), r.look()) },
}

// disk is what a commit meets.
type disk struct {
	takes time.Duration
	err   error
}

var disks = map[Word]disk{
	"ok": {}, "slow": {takes: slowCommit}, "hung": {takes: longestWait},
	"full": {err: syscall.ENOSPC}, "read_only": {err: syscall.EROFS},
}

func (n names) compileUpset(s *Step) (action, error) {
	happen, err := n.upset(s)
	if happen == nil {
		return nil, err
	}
	return func(r *run) answer { return answer{err: happen(r)} }, err
}

func (n names) upset(s *Step) (upset, error) {
	switch {
	case s.Fault != "":
		return n.fault(s.Fault, true)
	case s.Heal != "":
		return n.fault(s.Heal, false)
	case s.Press != "":
		return n.press(s.Press)
	case s.Wait.Std() > longestWait:
		return nil, errors.New("one step waits at most 31 days")
	case s.Wait != 0:
		return func(r *run) error { return r.pass(s.Wait.Std()) }, nil
	case s.Until != "":
		return until(s.Until)
	case s.Clock != "":
		return jump(s.Clock)
	case s.Gateway != "":
		return choose("gateway", s.Gateway, gatewayUpsets)
	case s.Broker != "":
		return choose("broker", s.Broker, brokerUpsets)
	case s.Link != "":
		return choose("link", s.Link, linkUpsets)
	case s.Log != "":
		blocked, err := choose("log", s.Log, logStates)
		return func(r *run) error { r.terminal.setPaused(blocked); return nil }, err
	case s.Edit != "":
		return n.edit(s.Edit)
	case s.Disk != "":
		d, err := choose("disk", s.Disk, disks)
		return func(r *run) error { return r.setDisk(d) }, err
	case s.CPU != "":
		busy, err := choose("cpu", s.CPU, cpuLoads)
		return func(r *run) error { r.cpu.setBusy(busy); return nil }, err
	case s.Network != nil:
		w := *s.Network
		if min(w.Lose, w.Duplicate) < 0 || max(w.Lose, w.Duplicate) > 100 || w.Delay.Std() > longestDelay {
			return nil, errors.New("lose and duplicate are from 0 to 100 percent, and delay is at most 1m")
		}
		return func(r *run) error { return r.setNetwork(w) }, nil
	}
	return nil, nil
}

// fault reads "valve stuck", or "valve deaf for=6s". Healing without a name heals every fault.
func (n names) fault(text string, on bool) (upset, error) {
	id, words := split(text)
	words, length, err := cutFor(words)
	if _, unknown := n.simulated(id); unknown != nil {
		err = unknown
	}
	if length.Std() > longestDelay {
		err = errors.New("a fault's own for is at most 1m; heal it in a later step instead")
	}
	if on && len(words) == 0 {
		err = errors.Join(err, fmt.Errorf("name the fault too, one of %v", simulators.Faults()))
	}
	faults := simulators.Faults()
	if len(words) > 0 {
		faults = nil
	}
	for _, name := range words {
		fault, unknown := simulators.ParseFault(name)
		faults, err = append(faults, fault), errors.Join(err, unknown)
	}
	return func(r *run) error {
		if length > 0 {
			time.AfterFunc(length.Std(), func() { _ = r.setFaults(id, faults, !on) }) // the device exists
		}
		return r.setFaults(id, faults, on)
	}, err
}

func (r *run) setFaults(id string, faults []simulators.Fault, on bool) error {
	body, err := r.rig.House.Body(id)
	if err != nil {
		return err
	}
	if on {
		r.record.Set(oracle.Faulty, id, true)
	}
	for _, fault := range faults {
		body.SetFault(fault, on)
	}
	r.record.Set(oracle.Faulty, id, len(body.Faults()) > 0)
	return nil
}

// click is a press of a button: "remote", "remote double" or "remote action=double".
func click(id, press string) upset {
	return func(r *run) error {
		body, err := r.rig.House.Body(id)
		if err == nil {
			body.Click(cmp.Or(strings.TrimPrefix(strings.TrimSpace(press), "action="), devices.PressSingle))
		}
		return err
	}
}

func (n names) press(text string) (upset, error) {
	id, rest, _ := strings.Cut(text, " ")
	if d, err := n.simulated(id); err == nil && d.Kind == devices.Button {
		return click(id, rest), nil
	}
	d, state, err := n.state(text)
	if err == nil {
		_, err = n.simulated(d.ID)
	}
	return func(r *run) error {
		body, err := r.rig.House.Body(d.ID)
		if err == nil {
			body.Press(state)
		}
		return err
	}, err
}

func until(text string) (upset, error) {
	at, err := time.Parse("15:04", text)
	if err != nil {
		return nil, fmt.Errorf("until %.40q is not a time of day; write it like 06:30", text)
	}
	return func(r *run) error {
		now := r.rig.Clock.Now().In(r.rig.Options.Config.House.Location)
		then := time.Date(now.Year(), now.Month(), now.Day(), at.Hour(), at.Minute(), 0, 0, now.Location())
		if then.Add(time.Minute).Before(now) {
			then = then.AddDate(0, 0, 1)
		}
		return r.pass(then.Sub(now))
	}, nil
}

// jump reads "+2h", "-2h" or "sync".
func jump(text string) (upset, error) {
	if strings.EqualFold(text, "sync") {
		return (*run).syncClock, nil
	}
	by, err := devices.ParseDuration(text[1:])
	if err != nil || !strings.ContainsAny(text[:1], "+-") {
		return nil, fmt.Errorf("clock must be sync, or a jump like +2h or -30m, not %.40q", text)
	}
	if text[0] == '-' {
		by = -by
	}
	return func(r *run) error {
		r.clockError += by
		r.jumpClock(by)
		return nil
	}, nil
}

func (r *run) jumpClock(by time.Duration) {
	r.rig.Clock.Jump(by)
	r.record.Clock(r.rig.Clock.Now())
}

// syncClock undoes the jumps, as a time server would.
func (r *run) syncClock() error {
	r.jumpClock(-r.clockError)
	r.clockError = 0
	r.rig.Clock.Sync()
	return nil
}

func (r *run) setBroker(down bool) error {
	if down != r.brokerDown {
		r.brokerDown = down
		r.record.Set(oracle.BrokerDown, "", down)
		r.rig.SetBrokerDown(down)
	}
	return nil
}

func (r *run) setLink(down bool) error {
	if down != r.linkDown {
		r.linkDown = down
		r.record.Set(oracle.LinkDown, "", down)
		r.rig.SetLinkDown(down)
	}
	return nil
}

func (r *run) setNetwork(n Network) error {
	r.record.Set(oracle.BadNetwork, "", n.Lose > 0 || n.Duplicate > 0 || n.Delay > 0)
	r.record.Late(n.Delay.Std())
	r.rig.Bus.SetWeather(membroker.Weather{Lose: n.Lose / 100, Duplicate: n.Duplicate / 100, Delay: n.Delay.Std(), Seed: uint64(n.Seed)})
	return nil
}

// setDisk also lets go of a commit that the disk before it has held.
func (r *run) setDisk(d disk) error {
	r.record.Set(oracle.BadDisk, "", d != disk{})
	r.disk = d
	r.mountDisk(d)
	return nil
}

func (r *run) mountDisk(d disk) {
	next := &mount{gone: make(chan struct{})}
	if old := r.mount; old != nil {
		old.err = d.err
		close(old.gone)
	}
	r.mount = next
	r.rig.SetDisk(func(bool) error {
		if d.takes == 0 {
			return d.err
		}
		select {
		case <-time.After(d.takes):
			return nil
		case <-next.gone:
			return next.err
		}
	})
}

// mount ends the commits that wait on one disk, with the error of the next.
type mount struct {
	gone chan struct{}
	err  error
}
