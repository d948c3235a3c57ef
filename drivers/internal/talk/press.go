package talk

import (
	"readback/devices"
	"readback/drivers"
)

// Press makes a press of a live message. The broker's stored copy, and a press without a name, are nothing.
func Press(name string, m drivers.Message) devices.Observation {
	if name == "" || m.Retained {
		return devices.Observation{}
	}
	return devices.Observation{Press: name, Evidence: devices.Reported}
}
