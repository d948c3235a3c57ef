package scenario

import (
	"errors"
	"time"

	"readback/devices"
	"readback/internal/lab/scenario/oracle"
)

// settleTime lets the gateway find what it has missed, and then shut it.
const settleTime = 3 * time.Minute

// settle stops every fault, waits until every time limit has run out, and tries each device.
func (r *run) settle() (ending oracle.Ending, err error) {
	if err := errors.Join(r.endFaults(), r.pass(r.longestRun()+settleTime)); err != nil {
		return ending, err
	}
	h := r.rig.Hub
	ending = oracle.Ending{At: r.record.Now(), Devices: h.Engine.Devices(owner), Alerts: h.Engine.Alerts(owner)}
	unfinished, err := h.Journal.Unfinished()
	for _, record := range unfinished {
		if record.Receipt.Outcome == devices.Pending {
			ending.Unfinished = append(ending.Unfinished, record.Receipt)
		}
	}
	r.liftLatches()
	ending.Trials = r.tryDevices()
	return ending, errors.Join(err, r.pass(settleTime))
}

func (r *run) endFaults() error {
	r.cpu.setBusy(false)
	r.terminal.setPaused(false)
	errs := []error{r.setNetwork(Network{}), r.setBroker(false), r.setLink(false), r.setDisk(disk{}), r.syncClock()}
	for id, entry := range r.edits {
		r.edits[id] = edit{id: entry.id}
	}
	for _, body := range r.rig.House.Bodies() {
		errs = append(errs, r.setFaults(body.Device.ID, body.Faults(), false))
	}
	if len(r.edits) > 0 {
		errs = append(errs, r.reload())
	}
	errs = append(errs, r.start())
	// A person has seen to it, which a journal that was lost needs.
	if h := r.rig.Hub; h != nil && h.Engine.Health().Storage != "" {
		errs = append(errs, r.ask(resume, owner, false).err)
	}
	// Firmware that cannot be asked speaks when it connects.
	for _, body := range r.rig.House.Bodies() {
		if body.Device.Traits.Sleepy {
			body.Reconnect()
		}
	}
	return errors.Join(errs...)
}

func (r *run) longestRun() (longest time.Duration) {
	for _, unit := range r.names.units {
		longest = max(longest, unit.Limits.MaxOn.Limit())
	}
	return min(longest, longestWait)
}

// liftLatches is a person's round of the house. A trip whose cause lasts stays, so refusals are left to the trials.
func (r *run) liftLatches() {
	r.ask(resume, owner, false)
	for _, trip := range r.House.House.Trips {
		r.ask(reset(trip.ID), owner, false)
	}
	for _, unit := range r.House.House.Units {
		r.ask(release(unit.Device.ID), owner, false)
		r.ask(reset(unit.Device.ID), owner, false)
	}
}

// tryDevices switches everything that has two states over and back, as its owner would.
func (r *run) tryDevices() (trials []devices.Receipt) {
	for _, body := range r.rig.House.Bodies() {
		d := body.Device
		if len(d.Properties) == 0 || d.Traits.OneWay || d.Kind == devices.Sensor || d.Properties[0].Type != devices.TypeBool {
			continue
		}
		name := d.Properties[0].Name
		was := body.Truth()[name].Bool()
		for _, value := range []bool{!was, was} {
			receipt, err := r.rig.Hub.Engine.Write(r.life, owner, devices.Request{Device: r.id(d.ID), Set: devices.State{name: devices.Bool(value)}})
			if err != nil {
				receipt = devices.Receipt{Device: r.id(d.ID), Outcome: devices.Failed, Reason: err.Error()}
			}
			trials = append(trials, receipt)
		}
	}
	return trials
}
