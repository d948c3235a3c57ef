package reply

import "readback/devices"

// Choices are the answers to a question about which of the devices is meant, or whether the only one is.
func (v Voice) Choices(list []devices.Device) []string {
	if len(list) == 1 {
		return v.YesOrNo()
	}
	return v.labels(list)
}

// YesOrNo are the answers to a question that asks for either.
func (v Voice) YesOrNo() []string {
	s := v.speaker()
	return []string{s.Say("Yes", "是"), s.Say("No", "不是")}
}
