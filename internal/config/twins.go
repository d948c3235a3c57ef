package config

import (
	"slices"

	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/config/yamlfile"
	"readback/reconcile"
	"readback/safety"
)

// twins makes the entries that reach one actuator agree on what it is, so that none is a way around another.
func (c *checker) twins() {
	type first struct {
		unit     *reconcile.Unit
		inverted bool
	}
	firsts, groups := map[string]first{}, map[string][]*reconcile.Unit{}
	for i := range c.cfg.House.Units {
		u := &c.cfg.House.Units[i]
		actuator := catalog.ActuatorOf(u.Device, u.Wiring)
		if actuator.Name == "" || c.broken[u.Device.ID] {
			continue
		}
		groups[actuator.Name] = append(groups[actuator.Name], u)
		other, isTwin := firsts[actuator.Name]
		if !isTwin {
			firsts[actuator.Name] = first{u, actuator.Inverted}
		} else if other.inverted != actuator.Inverted && (hasStop(u) || hasStop(other.unit)) {
			c.Errorf(yamlfile.At(c.nodes[i], "driver"), "%s reaches the same output as %s, the other way round, so stopping one would start the other; remove one of them",
				u.Device.ID, other.unit.Device.ID)
		}
	}
	for _, group := range groups {
		c.checkEssential(group)
		shareStanding(group)
	}
}

// checkEssential refuses an entry whose limits would switch off what another calls essential.
func (c *checker) checkEssential(twins []*reconcile.Unit) {
	i := slices.IndexFunc(twins, func(u *reconcile.Unit) bool { return u.Device.Essential })
	for _, u := range twins {
		l := u.Limits
		shuts := l.MaxOn.Limit() > 0 || l.Budget.Amount > 0 || len(l.Requires)+len(l.Excludes) > 0
		if i >= 0 && !u.Device.Essential && shuts {
			c.Errorf(yamlfile.At(c.nodes[c.index[u.Device.ID]], "driver"),
				"%s reaches the same output as %s, which is essential, and its limits would switch that off; remove one of them", u.Device.ID, twins[i].Device.ID)
		}
	}
}

func hasStop(u *reconcile.Unit) bool {
	return u.Device.Kind.Power() != "" && safety.Guarded(u.Device, u.Limits)
}

func shareStanding(twins []*reconcile.Unit) {
	var essential, undecided, irreversible bool
	for _, u := range twins {
		essential = essential || u.Device.Essential
		undecided = undecided || u.Device.Undecided
		irreversible = irreversible || u.Device.Risk == devices.Irreversible
	}
	for _, u := range twins {
		u.Device.Essential, u.Device.Undecided = essential, undecided
		if irreversible {
			u.Device.Risk = devices.Irreversible
		}
	}
}
