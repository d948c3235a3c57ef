// Package meter reads the totals of water and energy meters, so that answers and charts count alike.
package meter

import (
	"strings"
	"time"

	"readback/devices"
)

// Kind is what a meter counts.
type Kind string

// The kinds that are told by their unit.
const (
	Water  Kind = "water"
	Energy Kind = "energy"
)

// KindOf is empty for a device that counts neither.
func KindOf(d devices.Device) Kind {
	spec, _ := d.Spec(devices.Total)
	switch strings.ToLower(spec.Unit) {
	case "l", "m³", "m3", "gal":
		return Water
	case "kwh", "wh":
		return Energy
	}
	return ""
}

// Counted adds up what a total rose by at the times that within accepts.
// A fall is a meter that began anew. A first value is all that the meter counted before it was known.
func Counted(events []devices.Event, within func(time.Time) bool) (sum float64) {
	for _, e := range events {
		if change := e.Changes[devices.Total]; within(e.Time) && !change.From.IsZero() {
			sum += max(change.To.Number()-change.From.Number(), 0)
		}
	}
	return sum
}
