package mqttapi

import (
	"context"
	"slices"

	"readback/devices"
)

// otherPress stands for a remote's own words, since Home Assistant takes only the types that were announced.
const otherPress = "other"

var eventTypes = []string{devices.PressSingle, devices.PressDouble, devices.PressTriple, devices.PressHold, devices.PressRelease, otherPress}

type entityEvent struct {
	Type  string `json:"event_type"`
	Press string `json:"press"`
}

// publishPress tells Home Assistant, which would take a late press for one that happens now.
func (f *Front) publishPress(ctx context.Context, event devices.Event) {
	status, err := f.hub.Engine.Device(everyone, event.Device)
	now, _ := f.hub.Engine.Now()
	if err != nil || !event.IsLivePress(now) || !f.hub.Config().HomeAssistant.Announces(status.Device) {
		return
	}
	typ := event.Press
	if !slices.Contains(eventTypes, typ) {
		typ = otherPress
	}
	f.send(ctx, f.entityTopic(event.Device, "press"), encode(entityEvent{typ, event.Press}), false)
}
