package tree

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"readback/devices"
	"readback/safety"
)

func (h House) limits() string {
	var all []string
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	if latch := h.Health.EmergencyStop; latch != nil {
		add("The emergency stop is latched since %s.", h.time(latch.Time))
	}
	for _, s := range h.Devices {
		if rules := h.rules(s, h.Limits[s.ID]); len(rules) > 0 {
			add("%s: %s", s.ID, strings.Join(rules, "; "))
		}
	}
	for _, b := range h.Budgets {
		add("%s share a budget of %s", strings.Join(b.Devices, ", "), b.Limit)
	}
	for _, trip := range h.Trips {
		state := "not latched"
		if trip.Latched != nil {
			state = "latched since " + h.time(trip.Latched.Time)
		}
		add("trip %s stops %s when %s; %s", trip.ID, strings.Join(trip.Stop, ", "), trip.When, state)
	}
	for _, hold := range h.Holds {
		until := "a person releases it"
		if !hold.Until.IsZero() {
			until = h.time(hold.Until)
		}
		add("hold on %s until %s: %q", strings.Join(hold.Devices, ", "), until, cmp.Or(hold.Reason, "no reason given"))
	}
	return document("Limits", lines(all, bullet))
}

func (h House) rules(s devices.Status, l safety.Limits) (rules []string) {
	add := func(applies bool, format string, args ...any) {
		if applies {
			rules = append(rules, fmt.Sprintf(format, args...))
		}
	}
	add(s.MaxOn != 0, "max_on %s", s.MaxOn)
	add(l.MinOff != 0, "min_off %s", l.MinOff)
	add(l.Rate != safety.Rate{}, "rate %s", l.Rate)
	add(l.Hours != safety.Hours{}, "hours %s", l.Hours)
	add(l.Approve != "", "approve %s", l.Approve)
	for _, name := range slices.Sorted(maps.Keys(l.Range)) {
		add(true, "%s from %g to %g", name, l.Range[name][0], l.Range[name][1])
	}
	for _, name := range slices.Sorted(maps.Keys(l.MaxStep)) {
		add(true, "%s in steps of at most %g", name, l.MaxStep[name])
	}
	for _, b := range s.Budgets {
		add(true, "budget %g of %g %s left per %s", b.Left, b.Limit, b.Unit, b.Window)
	}
	for _, c := range l.Requires {
		add(true, "requires %s", h.condition(c))
	}
	for _, c := range l.Excludes {
		add(true, "excludes %s", h.condition(c))
	}
	return rules
}

func (h House) condition(c devices.Condition) string {
	for _, id := range c.Devices() {
		if _, visible := h.Limits[id]; !visible {
			return "a state of another device"
		}
	}
	return c.String()
}
