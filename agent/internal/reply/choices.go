package reply

import "readback/devices"

// Choices are the answers to a question about which of the devices is meant, or whether the only one is.
func (v Voice) Choices(list []devices.Device) []string {
	if s := v.speaker(); len(list) == 1 {
		return []string{s.Say("Yes", "是"), s.Say("No", "不是")}
	}
	return v.labels(list)
}
