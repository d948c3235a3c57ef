package routine

import (
	"cmp"

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/internal/config/yamlfile"
	"readback/reconcile"
	"readback/safety"
)

// writeForm is the part of a step that writes.
type writeForm struct {
	Device string `json:"device"`
	devices.Group
	Set      devices.State    `json:"set"`
	Toggle   bool             `json:"toggle"`
	Action   devices.Action   `json:"action"`
	Portions int              `json:"portions"`
	For      devices.Duration `json:"for"`
	Litres   float64          `json:"litres"`
	Meter    string           `json:"meter"`
	Restore  bool             `json:"restore"`
}

func (f writeForm) chooses() bool {
	return count(f.Device != "", len(f.Devices) > 0, f.Area != "", f.Kind != "") > 0
}

func (f writeForm) writes() bool {
	return count(f.chooses(), len(f.Set) > 0, f.Toggle, f.Action != "", f.Portions != 0, f.For != 0, f.Litres != 0, f.Meter != "", f.Restore) > 0
}

func (f writeForm) named() bool { return f.Device != "" || len(f.Devices) > 0 }

func (f writeForm) request() devices.Request {
	return devices.Request{Set: f.Set, Action: f.Action, Portions: f.Portions, For: f.For}
}

func (f writeForm) mistake(at *yaml.Node) string {
	measured := yamlfile.Child(at, "litres") != nil || f.Meter != ""
	switch {
	case !f.chooses() || (f.Device != "" && len(f.Devices) > 0):
		return "say what to write with one of device, devices, or area and kind"
	case yamlfile.Child(at, "for") != nil && (f.For == 0 || f.For.Std() > longestWait):
		return "for must be above zero and at most 24h"
	case f.Toggle && count(len(f.Set) > 0, f.Action != "", f.Portions != 0, measured) > 0:
		return "toggle takes the place of set and action; for more, use if"
	case measured && (f.Litres <= 0 || f.Device == ""):
		return "litres must be above zero, and goes with one device"
	case f.Restore && count(f.For != 0, f.Action != "", measured) > 0:
		return "restore goes only with set or toggle, and without for"
	}
	return ""
}

// write spells out a group. Devices named by id must all take the write; of an area or a kind, those that do are chosen.
func (c *compiler) write(at *yaml.Node, form writeForm) *Step {
	if mistake := form.mistake(at); mistake != "" {
		c.Errorf(at, "%s", mistake)
		return &Step{}
	}
	before, group := c.Count(), form.Group
	if form.Device != "" {
		group.Devices = []string{form.Device}
	}
	for _, id := range group.Devices {
		_, err := c.home.unit(id)
		c.note(at, err)
	}
	var members []reconcile.Unit
	for _, u := range c.home.Units {
		if group.Includes(u.Device) {
			members = append(members, u)
		}
	}
	if form.Toggle && c.Count() == before {
		return c.toggle(at, form, members)
	}
	s := &Step{}
	for _, u := range members {
		c.addWrite(s, at, form, u)
	}
	if len(s.Together) == 0 && c.Count() == before {
		c.Errorf(at, "no device of this area and kind takes %s", form.request())
	}
	return s
}

func (c *compiler) addWrite(s *Step, at *yaml.Node, form writeForm, u reconcile.Unit) {
	w, err := newWrite(u, form.request())
	switch limit := u.Limits.MaxOn.Limit(); {
	case err != nil && form.named():
		c.Errorf(at, "%v", err)
	case err != nil:
	case c.inCleanup && count(w.Move == safety.Start, form.For != 0, form.Restore) > 0:
		c.Errorf(at, "a clean-up also runs after a stop or a crash, so it may not start %s or use for or restore", u.Device.ID)
	case limit > 0 && form.For.Std() > limit:
		c.Errorf(at, "for %s is above the max_on of %s, which is %s", form.For, u.Device.ID, devices.Duration(limit))
	case form.named() && outOfRange(u, w.Set[devices.Target]):
		allowed := u.Limits.Range[devices.Target]
		c.Errorf(at, "the target of %s must be from %g to %g, by its range", u.Device.ID, allowed[0], allowed[1])
	case form.Restore && safety.Guarded(u.Device, u.Limits):
		c.Errorf(at, "nothing irreversible is put back by itself, so %s takes no restore; give it a step of its own", u.Device.ID)
	default:
		w.Excused, w.Restore = !form.named() && w.Off && u.Device.OftenUnpowered, form.Restore
		if form.Litres > 0 {
			c.measure(at, w, Volume{cmp.Or(form.Meter, u.Limits.Meter), form.Litres}, u)
		}
		s.Together = append(s.Together, &Step{Write: w})
	}
}

func outOfRange(u reconcile.Unit, target devices.Value) bool {
	allowed, limited := u.Limits.Range[devices.Target]
	return limited && !target.IsZero() && (target.Number() < allowed[0] || target.Number() > allowed[1])
}

// measure ends a write's run by a meter. Its time is then only the limit.
func (c *compiler) measure(at *yaml.Node, w *Write, volume Volume, u reconcile.Unit) {
	meter, err := c.home.device(volume.Meter)
	switch {
	case u.Device.Off() == nil || w.Off || c.inCleanup:
		c.Errorf(at, "litres goes only with opening a valve or starting a pump, and not in a clean-up")
	case w.For == 0 && u.Limits.MaxOn.Limit() == 0:
		c.Errorf(at, "a meter can fail, so litres needs a time limit too; add for, like for: 30m")
	case volume.Meter == "":
		c.Errorf(at, "litres needs a meter, like meter: garden_flow")
	case err != nil:
		c.Errorf(at, "%v", err)
	case meter.Class != "flow":
		c.Errorf(at, "the meter %s must be a sensor of class flow", meter.ID)
	}
	w.Volume = &volume
}

// toggle switches all off if any is on, and otherwise all on. A door or a lock must be named by id.
func (c *compiler) toggle(at *yaml.Node, form writeForm, members []reconcile.Unit) *Step {
	branch := &Branch{Then: &Step{}, Else: &Step{}}
	before := c.Count()
	for _, u := range members {
		d := u.Device
		active, on, off := sides(d)
		switch {
		case !form.named() && (on == nil || safety.Guarded(d, u.Limits)):
			continue
		case on == nil:
			c.Errorf(at, "a %s cannot be toggled; use if", d.Kind)
			continue
		case !d.Traits.OneWay && (!d.OftenUnpowered || len(members) == 1):
			branch.If.Any = append(branch.If.Any, active)
		}
		up, down := form, form
		up.Set, down.Set, down.For = on, off, 0
		c.addWrite(branch.Then, at, down, u)
		c.addWrite(branch.Else, at, up, u)
	}
	if len(branch.If.Any) == 0 && c.Count() == before {
		c.Errorf(at, "toggle needs a device that can tell whether it is on")
	}
	return &Step{Branch: branch}
}

// sides gives the condition under which a device is on, open or unlocked, and the states to either side of it.
func sides(d devices.Device) (active devices.Condition, on, off devices.State) {
	switch power := d.Kind.Power(); {
	case power != "":
		on, off = devices.State{power: devices.Bool(true)}, d.Off()
	case d.Kind == devices.Lock:
		on, off = devices.State{devices.Locked: devices.Bool(false)}, devices.State{devices.Locked: devices.Bool(true)}
	case d.Kind == devices.Cover:
		on, off = devices.State{devices.Position: devices.Number(100)}, devices.State{devices.Position: devices.Number(0)}
		return devices.Condition{Device: d.ID, Above: new(0.0)}, on, off
	}
	return devices.Condition{Device: d.ID, Is: on}, on, off
}
