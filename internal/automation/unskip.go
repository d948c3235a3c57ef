package automation

import (
	"slices"
	"time"

	"readback/devices"
)

// Unskip brings back a skipped run that is still to come. It takes the rights that Skip does.
func (m *Manager) Unskip(c devices.Caller, id string, due time.Time) error {
	if err := mayCancel(c); err != nil {
		return err
	}
	if found, err := m.unskipRepeat(c, id, due); found {
		return err
	}
	var refusal error
	err := m.editTrigger(c, id, func(remembered *triggerMemory) { remembered.Skipped, refusal = m.withoutSkip(remembered.Skipped, due) })
	if err != nil {
		return err
	}
	return refusal
}

func (m *Manager) unskipRepeat(c devices.Caller, id string, due time.Time) (found bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	d, err := m.delayToCallOff(c, id)
	if d == nil || err != nil {
		return d != nil, err
	}
	if err := m.mayBringBack(c, d); err != nil {
		return true, err
	}
	if d.Skipped, err = m.withoutSkip(d.Skipped, due); err == nil {
		save(m, delayKey+d.ID, d, true)
	}
	return true, err
}

// mayBringBack refuses another's run to a caller who may not start its devices.
// Anyone may call a start off, but the run that comes back has its owner's rights.
func (m *Manager) mayBringBack(c devices.Caller, d *delay) error {
	if c.Name == d.Caller.Name && c.Token == d.Caller.Token {
		return nil
	}
	for _, id := range d.devices() {
		if status, err := m.Engine.Device(gateway, id); err == nil && !c.Rights.Covers(status.Device) {
			return devices.Errorf(devices.ErrForbidden, "%s may not start %s, and so cannot bring back what %s asked of it", c.Name, status.Name, d.Caller.Name)
		}
	}
	return nil
}

// withoutSkip leaves the list as it is with an error. It needs the lock, under which a schedule
// looks at its skips too, so that a run which is still to come here has not been passed over there.
func (m *Manager) withoutSkip(skipped []time.Time, due time.Time) ([]time.Time, error) {
	switch now, trusted := m.Engine.Now(); {
	case !slices.ContainsFunc(skipped, due.Equal):
		return skipped, devices.Errorf(devices.ErrInvalid, "no run at %s is skipped", due.Format(time.RFC3339))
	case !trusted:
		return skipped, devices.Errorf(devices.ErrInvalid, "the gateway's clock is not set, so it cannot tell whether that run is past")
	case !due.After(now):
		return skipped, devices.Errorf(devices.ErrInvalid, "the run at %s is past, and is not made up", due.Format(time.RFC3339))
	}
	return slices.DeleteFunc(slices.Clone(skipped), due.Equal), nil
}
