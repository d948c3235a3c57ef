package agent

import (
	"cmp"
	"fmt"
	"strings"

	"readback/devices"
)

// reply says what the evidence shows, and nothing more.
func reply(t *task, findings []finding) string {
	var sentences []string
	for _, f := range findings {
		sentences = append(sentences, describeFinding(f))
	}
	for _, s := range t.readings {
		if proves(s) {
			sentences = append(sentences, s.Name+" is "+describeState(s.Device, s.State)+".")
		} else {
			sentences = append(sentences, s.Name+" did not answer.")
		}
	}
	return cmp.Or(strings.Join(sentences, " "), "Nothing changed.")
}

func describeFinding(f finding) string {
	name, r := f.status.Name, f.receipt
	switch {
	case f.standing == holds && r.Action == devices.Dispense:
		return fmt.Sprintf("%s dispensed %d.", name, r.Portions)
	case f.standing == holds && r.For != 0:
		return fmt.Sprintf("%s is %s for %s.", name, describeState(f.status.Device, r.Observed), r.For)
	case f.standing == holds:
		return name + " is " + describeState(f.status.Device, f.status.State) + "."
	case f.standing == undone:
		return name + " changed again and is now " + describeState(f.status.Device, f.status.State) + "."
	case f.standing == unconfirmed:
		return name + " took the change and then stopped answering."
	case r.Outcome == devices.Planned:
		return "I would set " + name + ": " + r.Request().String() + "."
	case r.Outcome == devices.AwaitingApproval:
		return name + " waits for a person's approval."
	case r.Outcome == devices.Denied:
		return name + " was not changed: " + r.Reason + "."
	case r.Outcome == devices.Failed:
		return name + " did not do it: " + r.Reason + "."
	}
	return "I could not confirm " + name + ": " + cmp.Or(r.Reason, "it is still under way") + "."
}

func describeState(d devices.Device, s devices.State) string {
	word := func(p devices.Property, yes, no string) string {
		if s[p].Bool() {
			return yes
		}
		return no
	}
	switch at := s[devices.Position].Number(); {
	case d.Kind == devices.Valve:
		return word(devices.Open, "open", "closed")
	case d.Kind == devices.Lock:
		return word(devices.Locked, "locked", "unlocked")
	case d.Kind == devices.Cover && at == 0:
		return "closed"
	case d.Kind == devices.Cover:
		return fmt.Sprintf("%g%% open", at)
	case d.Kind.Power() == "":
		return "at " + s.String()
	case s[devices.On].Bool() && !s[d.Kind.Level()].IsZero():
		return fmt.Sprintf("on at %s%%", s[d.Kind.Level()])
	}
	return word(devices.On, "on", "off")
}
