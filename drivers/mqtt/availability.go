package mqtt

import (
	"slices"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// wills lists the mappings that must all say online: the device's own, then those of what it depends on.
func (c Config) wills() []Mapping {
	if c.Availability == nil {
		return c.DependsOn
	}
	return slices.Concat([]Mapping{*c.Availability}, c.DependsOn)
}

func (d *Driver) listenToWills() {
	wills := d.cfg.wills()
	offline := make([]bool, len(wills))
	for i, will := range wills {
		d.listener.Listen(d.bus, will.StateTopic, func(m drivers.Message) bool {
			word, _ := will.word(m.Payload)
			online := will.decode(devices.Spec{Type: devices.TypeBool}, word)
			if online.IsZero() {
				return false
			}
			d.mu.Lock()
			offline[i] = !online.Bool()
			obs := talk.Link(!slices.Contains(offline, true), m)
			d.armed = d.armed && obs.Link != devices.Rebooted
			d.mu.Unlock()
			if obs.Link == devices.Rebooted {
				d.asker.Reconnected()
			}
			d.listener.Report(obs)
			return true
		})
	}
}
