package observed

import (
	"slices"
	"time"

	"readback/devices"
	"readback/reconcile/internal/steady"
)

const (
	// reportDue is how long after a command its report may still come.
	reportDue = 10 * time.Second
	// greetingDue is how long after a connection a device's greeting may come.
	greetingDue = 3 * time.Second
	// maxOutstanding drops the oldest commands of a flood.
	maxOutstanding = 64
)

// Outstanding follows the commands to a device that cannot be asked. After "on, off, on", a report
// of "on" may answer the first, while the device is off. Reports come in the order of the commands.
type Outstanding struct {
	commands  []command
	last      devices.State
	connected steady.Instant
}

type command struct {
	target devices.State
	at     steady.Instant
	// recovered is true if it was sent before a restart, so that its answer may have come in the gap.
	recovered bool
}

// Sent notes a command.
func (o *Outstanding) Sent(target devices.State, now steady.Instant) {
	o.commands = append(o.commands[max(len(o.commands)+1-maxOutstanding, 0):], command{target: target, at: now})
}

// SentBeforeRestart notes a command that a crash may have left on its way.
func (o *Outstanding) SentBeforeRestart(target devices.State, now steady.Instant) {
	o.Sent(target, now)
	o.commands[len(o.commands)-1].recovered = true
}

// Heard takes a live report as the answer to the first command that it fits. Those before that
// were lost, or changed nothing. A report that changes nothing may be a copy, or a greeting, and answers
// none. The hint stands in for what has not been reported yet.
func (o *Outstanding) Heard(d devices.Device, report, hint devices.State, now steady.Instant) {
	o.commands = slices.DeleteFunc(o.commands, func(c command) bool { return now.Sub(c.at) > reportDue })
	if len(o.commands) > 0 && o.commands[0].recovered && d.Matches(o.commands[0].target, hint) {
		o.commands = o.commands[1:]
	}
	mayBeCopy := d.Matches(report, hint.With(o.last))
	mayBeGreeting := o.last == nil && now.Sub(o.connected) < greetingDue
	o.last = o.last.With(report)
	answered := slices.IndexFunc(o.commands, func(c command) bool { return !conflict(d, c.target, o.last) })
	// The first word on a connection may be the device's greeting, from before every command.
	if !mayBeCopy && (!mayBeGreeting || answered == 0) {
		o.commands = o.commands[answered+1:]
	}
}

// Reconnected notes that the device, or the gateway, has a new connection.
func (o *Outstanding) Reconnected(now steady.Instant) { o.last, o.connected = nil, now }

// ChangedNothing drops the commands for a target that the device already had.
func (o *Outstanding) ChangedNothing(d devices.Device, target devices.State) {
	o.commands = slices.DeleteFunc(o.commands, func(c command) bool { return !conflict(d, c.target, target) })
}

// Contradicts reports whether a command that may yet land would take the device away from the target.
func (o *Outstanding) Contradicts(d devices.Device, target devices.State, now steady.Instant) bool {
	return slices.ContainsFunc(o.commands, func(c command) bool { return now.Sub(c.at) <= reportDue && conflict(d, c.target, target) })
}

// Doubts reports whether a command that no report has followed, however long ago, may have changed the state.
func (o *Outstanding) Doubts(d devices.Device, state devices.State) bool {
	return slices.ContainsFunc(o.commands, func(c command) bool { return conflict(d, c.target, state) })
}

// conflict reports whether two states differ in a property that both have.
func conflict(d devices.Device, want, other devices.State) bool {
	for name, value := range want {
		if spec, _ := d.Spec(name); !other[name].IsZero() && !spec.Matches(value, other[name]) {
			return true
		}
	}
	return false
}
