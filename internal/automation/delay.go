package automation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/plaintext"
	"readback/internal/share"
	"readback/internal/store/journal"
	"readback/safety"
)

const (
	maxDelays, maxDelayWrites = 100, 1000
	longestDelay              = 7 * 24 * time.Hour
	maxSentence               = 200
	saveWait                  = 3 * time.Second
)

// delay is writes that a caller put off. Its clock is the boot's uptime, and the wall only across a reboot.
type delay struct {
	ID       string           `json:"id"`
	Sentence string           `json:"sentence"`
	Caller   devices.Caller   `json:"caller"`
	Writes   []*routine.Write `json:"writes"`
	After    time.Duration    `json:"after"`
	Wall     time.Time        `json:"wall"`
	Boot     string           `json:"boot"`
	Uptime   time.Duration    `json:"uptime"`
	// Every makes it a repeating order, whose next time is Wall. Skipped are the times that a person left out.
	Every   *agent.Recurrence `json:"every,omitempty"`
	Skipped []time.Time       `json:"skipped,omitempty"`
	// Approval is why a write will wait for a person, as foreseen when it was put off.
	Approval string `json:"approval,omitempty"`

	cancel context.CancelFunc
}

func (d *delay) devices() (ids []string) {
	for _, w := range d.Writes {
		ids = append(ids, w.Device)
	}
	return ids
}

func (d *delay) starts() bool {
	return slices.ContainsFunc(d.Writes, func(w *routine.Write) bool { return w.Move == safety.Start })
}

func (d *delay) onlySwitchesOff() bool {
	return !d.starts() && !slices.ContainsFunc(d.Writes, func(w *routine.Write) bool { return !w.Off })
}

// Delay implements agent.Routines.
func (m *Manager) Delay(c devices.Caller, after time.Duration, sentence string, writes []devices.Request) (string, time.Time, error) {
	d, err := m.newDelay(c, after, sentence, writes)
	if err != nil {
		return "", time.Time{}, err
	}
	due := d.Wall
	if err := m.admitDelay(c, d); err != nil {
		return "", time.Time{}, err
	}
	return d.ID, due, nil
}

func (m *Manager) admitDelay(c devices.Caller, d *delay) (err error) {
	// The caller is promised that it survives a restart, so this one save is waited for.
	ctx, cancel := context.WithTimeout(m.work, saveWait)
	defer cancel()
	if err = journal.Save(ctx, m.Journal, delayKey+d.ID, d, true); err != nil {
		err = devices.Errorf(devices.ErrBusy, "the delay cannot be stored: %v", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if own := m.delaysOf(c); err == nil && !share.Allows(c, own, len(m.delays), maxDelays) {
		err = devices.Errorf(devices.ErrBusy, "%d delays of %s are waiting already; cancel one", own, c.Name)
	}
	if err != nil {
		m.forget(delayKey + d.ID)
		return err
	}
	m.delays[d.ID] = d
	m.armDelay(d, 0)
	return nil
}

// delaysOf needs the lock.
func (m *Manager) delaysOf(c devices.Caller) (count int) {
	for _, d := range m.delays {
		if d.Caller.Name == c.Name {
			count++
		}
	}
	return count
}

func (m *Manager) newDelay(c devices.Caller, after time.Duration, sentence string, writes []devices.Request) (*delay, error) {
	switch err := mustWrite(c); {
	case err != nil:
		return nil, err
	case c.Mode == devices.ModePlan:
		return nil, devices.Errorf(devices.ErrInvalid, "mode plan puts nothing off until later")
	case after <= 0 || after > longestDelay:
		return nil, devices.Errorf(devices.ErrInvalid, "a delay must be above zero and at most 7 days")
	case len(writes) == 0 || len(writes) > maxDelayWrites:
		return nil, devices.Errorf(devices.ErrInvalid, "a delay takes 1 to %d writes", maxDelayWrites)
	}
	if c.IsPerson() {
		c.Role = devices.Routine // the person may be gone by then
	}
	if c.Began == (devices.Mark{}) {
		c.Began = m.Engine.Mark()
	}
	now, _ := m.Engine.Now()
	d := &delay{ID: ulid.Make().String(), Sentence: plaintext.Shorten(sentence, maxSentence), Caller: c, After: after, Wall: now.Add(after)}
	d.Boot, d.Uptime = m.Clock.Boot()
	d.Uptime += after
	for _, req := range writes {
		status, err := m.Engine.Device(c, req.Device)
		if err != nil {
			return nil, err
		}
		req.Key, req.DryRun = "", false
		w, err := m.Library().Home.NewWrite(req)
		if err != nil {
			return nil, err
		}
		ask, err := m.foresee(c, w, status.Device, d.Wall)
		if err != nil {
			return nil, err
		}
		d.Approval = cmp.Or(d.Approval, ask)
		w.Excused = len(writes) > 1 && w.Off && status.OftenUnpowered
		d.Writes = append(d.Writes, w)
	}
	return d, nil
}

// resumeDelay takes on a delay from the last life. It needs the lock.
func (m *Manager) resumeDelay(d *delay) {
	// A person's delay had not begun, so the restart interrupted nothing. An agent's start will need a person.
	if d.Caller.Role == devices.Routine {
		d.Caller.Began = m.Engine.Mark()
	}
	m.armDelay(d, warmUp)
}

// left is how long a delay still has. Until the clock is trusted after a reboot, downtime counts as zero.
func (m *Manager) left(d *delay) (left time.Duration, sure bool) {
	boot, uptime := m.Clock.Boot()
	if boot == d.Boot {
		return d.Uptime - uptime, true
	}
	left = d.After - uptime
	now, trusted := m.Engine.Now()
	if trusted {
		left = min(left, d.Wall.Sub(now))
	}
	return left, trusted
}

// armDelay needs the lock.
func (m *Manager) armDelay(d *delay, notBefore time.Duration) {
	var ctx context.Context
	ctx, d.cancel = context.WithCancel(m.work)
	if d.Every != nil {
		m.spawn(func() { m.repeat(ctx, d, notBefore) })
		return
	}
	halted := m.Engine.Halted()
	m.spawn(func() {
		defer d.cancel()
		missed, err := m.awaitDelay(ctx, d, notBefore, halted)
		m.mu.Lock()
		defer m.mu.Unlock()
		if ctx.Err() != nil {
			return
		}
		// It is forgotten before it is sent, so that no crash can send it twice.
		delete(m.delays, d.ID)
		m.forget(delayKey + d.ID)
		switch {
		case err != nil:
			m.announce(fmt.Sprintf("The delay %q is cancelled, since %v.", d.Sentence, err),
				m.say("“{1}” is cancelled, since the emergency stop was pressed.", "有人按了紧急停止，所以“{1}”已取消。", d.Sentence))
		case missed > 0 && !d.onlySwitchesOff():
			m.announce(fmt.Sprintf("The delay %q was due %s ago, while the gateway was down, and is not made up.", d.Sentence, span(missed)),
				m.say("“{1}” came due while I was down, and I have not made it up. Ask again if you still want it.", "“{1}”到时间的时候网关停机了，没有补做。如果还需要，请重新说一次。", d.Sentence))
		case missed > 0:
			m.announce(fmt.Sprintf("The delay %q was due %s ago, while the gateway was down. It only switches off, so it runs now.", d.Sentence, span(missed)),
				m.say("“{1}” came due while I was down. It only switches off, so I am doing it now.", "“{1}”到时间的时候网关停机了。它只是关闭设备，所以现在补做。", d.Sentence))
			fallthrough
		default:
			m.runDelay(d)
		}
	})
}

// awaitDelay returns when the delay is due, with how long ago that was if it could not be on time.
func (m *Manager) awaitDelay(ctx context.Context, d *delay, notBefore time.Duration, halted <-chan struct{}) (missed time.Duration, err error) {
	if !d.starts() {
		halted = nil
	}
	for wait := notBefore; ; {
		select {
		case <-time.After(wait):
		case <-halted:
			return 0, errEmergency
		case <-ctx.Done():
			return 0, ctx.Err()
		}
		left, sure := m.left(d)
		switch {
		case left > 0 && sure:
			wait = m.pin(d, left)
		case left > 0 || (!sure && !d.onlySwitchesOff()):
			wait = tick
		case left < -warmUp-slack:
			return -left, nil
		default:
			return 0, nil
		}
	}
}

// pin ties a delay from an earlier boot to this one's uptime, so that a later jump of the clock cannot move it.
func (m *Manager) pin(d *delay, left time.Duration) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if boot, uptime := m.Clock.Boot(); boot != d.Boot && m.delays[d.ID] == d {
		d.Boot, d.Uptime = boot, uptime+left
		save(m, delayKey+d.ID, d, false)
	}
	return left
}

// runDelay needs the lock.
func (m *Manager) runDelay(d *delay) {
	plan := &routine.Plan{Main: &routine.Step{}}
	for _, w := range d.Writes {
		plan.Main.Together = append(plan.Main.Together, &routine.Step{Write: w})
	}
	r := m.newRun(m.newRecord(d.Caller, fmt.Sprintf("The delay %q", d.Sentence), plan), plan)
	r.unattended, r.Spoken = true, "“"+d.Sentence+"”"
	r.store()
	m.spawn(r.execute)
}

func (m *Manager) cancelDelay(c devices.Caller, id string) (found bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	d, err := m.delayToCallOff(c, id)
	if d != nil && err == nil {
		m.dropDelay(d)
	}
	return d != nil, err
}

// delayToCallOff is nil if the caller sees no such delay. It needs the lock.
func (m *Manager) delayToCallOff(c devices.Caller, id string) (*delay, error) {
	d := m.delays[id]
	switch {
	case d == nil || !m.sees(c, d.devices()):
		return nil, nil
	case !c.IsPerson() && !sameAgent(c, d.Caller):
		return d, devices.Errorf(devices.ErrForbidden, "an agent can cancel only the delays that it made itself")
	}
	return d, m.mayCallOff(c, d.Caller, d.Writes)
}

// dropDelay needs the lock.
func (m *Manager) dropDelay(d *delay) {
	d.cancel()
	delete(m.delays, d.ID)
	m.forget(delayKey + d.ID)
}

// mayCallOff refuses to cancel another's writes to a device that the caller may not start,
// unless they are starts. Calling off a stop keeps a device running, as a start would.
func (m *Manager) mayCallOff(c, owner devices.Caller, writes []*routine.Write) error {
	if c.Name == owner.Name && c.Token == owner.Token {
		return nil
	}
	for _, w := range writes {
		status, err := m.Engine.Device(gateway, w.Device)
		if err == nil && w.Move != safety.Start && !c.Rights.Covers(status.Device) {
			return devices.Errorf(devices.ErrForbidden, "%s may not start %s, and so cannot cancel what %s asked of it", c.Name, status.Name, owner.Name)
		}
	}
	return nil
}
