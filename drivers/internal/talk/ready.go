package talk

import (
	"context"
	"errors"
	"fmt"
	"time"

	"readback/devices"
)

// rearmMargin is how late the "on" that sets a new timer may arrive, beyond what a read has just taken.
const rearmMargin = 3 * time.Second

// TooLateToRearm reports whether a device's timer may run out before another "on" gets there,
// which would then start it again.
func TooLateToRearm(timerEnds time.Time, readTook time.Duration) bool {
	return time.Until(timerEnds).Abs() < rearmMargin+readTook
}

// NeedsReadying reports whether a start has settings that must arrive before its "on".
// If they were lost, the machine would start at its old speed, or the wrong way.
func NeedsReadying(d devices.Device, set devices.State) bool {
	running, _ := d.Running(set)
	return running && len(set) > 1 && d.Risk == devices.Irreversible
}

// CheckReady reads a device between its settings and its "on". One that cannot be asked,
// or that tells no level while it is off, is taken to be ready.
func CheckReady(ctx context.Context, d devices.Device, driver devices.Driver, set devices.State) error {
	obs, err := driver.Read(ctx)
	if errors.Is(err, devices.ErrNoRead) {
		return nil
	} else if err != nil {
		return fmt.Errorf("it did not confirm its settings, so it was not switched on: %w", err)
	}
	for _, spec := range d.Properties[1:] {
		want, is := set[spec.Name], obs.State[spec.Name]
		if !want.IsZero() && !is.IsZero() && is != devices.Number(0) && !spec.Matches(want, is) {
			return fmt.Errorf("its %s is still %s, so it was not switched on", spec.Name, is)
		}
	}
	return nil
}
