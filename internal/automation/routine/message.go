package routine

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/internal/config/yamlfile"
)

const maxNotify = 500

// messageForm is the part of a step that tells a person.
type messageForm struct {
	Notify string   `json:"notify"`
	Alarm  string   `json:"alarm"`
	Show   []string `json:"show"`
	Only   Word     `json:"only"`
}

func (c *compiler) message(at *yaml.Node, form messageForm) *Step {
	s := &Step{Notify: yamlfile.Clean(cmp.Or(form.Notify, form.Alarm)), Message: Message{form.Alarm != "", form.Show, form.Only == "open"}}
	switch {
	case s.Notify == "" || len(s.Notify) > maxNotify:
		c.Errorf(at, "notify and alarm take 1 to %d bytes", maxNotify)
	case form.Only != "" && !s.OnlyOpen:
		c.Errorf(yamlfile.At(at, "only"), "only must be open, not %.40q", form.Only)
	}
	for _, id := range s.Show {
		d, err := c.home.device(id)
		_, opens := Open(d)
		switch {
		case err != nil:
			c.Errorf(yamlfile.At(at, "show"), "%v", err)
		case len(d.Properties) == 0:
			c.Errorf(yamlfile.At(at, "show"), "%s has no state to show", id)
		case s.OnlyOpen && !opens:
			c.Errorf(yamlfile.At(at, "show"), "%s is never open or on, so it does not go with only: open", id)
		}
	}
	if s.OnlyOpen && len(s.Show) == 0 {
		s.Show = c.home.waysIn()
	}
	if s.OnlyOpen && len(s.Show) == 0 {
		c.Errorf(at, "this house has no lock, door or window to list; name the devices with show")
	}
	return s
}

// Open is the condition under which a device is open, unlocked or on, if it can be.
func Open(d devices.Device) (c devices.Condition, can bool) {
	if spec, _ := d.Spec(devices.Measured); spec.Type == devices.TypeBool {
		return devices.Condition{Device: d.ID, Is: devices.State{devices.Measured: devices.Bool(true)}}, true
	}
	c, on, _ := sides(d)
	return c, on != nil
}

// waysIn lists the locks, doors and windows.
func (h Home) waysIn() (ids []string) {
	for _, u := range h.Units {
		d := u.Device
		_, opens := Open(d)
		isWay := d.Kind == devices.Lock || d.IsDoor() || slices.Contains([]string{"door", "window", "contact"}, d.Class)
		if opens && isWay {
			ids = append(ids, d.ID)
		}
	}
	return ids
}
