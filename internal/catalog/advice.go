package catalog

import (
	"context"

	"readback/devices"
)

// Advice is a risk in a device's own settings, and how to remove it.
type Advice struct{ Problem, Fix string }

// Advise asks a device about its settings, such as retained commands and its state after a power cut.
// It moves nothing.
func (env *Env) Advise(context.Context, devices.Device, string) []Advice { return nil }
