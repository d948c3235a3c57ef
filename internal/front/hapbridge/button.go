package hapbridge

import (
	"slices"

	"github.com/brutella/hap/characteristic"
	"github.com/brutella/hap/service"

	"readback/devices"
	"readback/internal/transport/hapconn"
)

// homeKitPresses are in the order of HomeKit's numbers. It knows no others.
var homeKitPresses = []string{devices.PressSingle, devices.PressDouble, devices.PressHold}

// button has one characteristic, which reads as null and only has events.
func (t *tile) button() {
	t.addService(service.TypeStatelessProgrammableSwitch)
	event := characteristic.NewProgrammableSwitchEvent().C
	event.Val = nil
	t.press = t.show(event, nil)
}

// publishPress tells subscribers of a press as it happens. The lock must be held.
func (b *Bridge) publishPress(t *tile, event devices.Event) {
	now, _ := b.hub.Engine.Now()
	number := slices.Index(homeKitPresses, event.Press)
	if t.press == nil || number < 0 || !event.IsLivePress(now) {
		return
	}
	for _, s := range b.sessions {
		s.queue(hapconn.Value{ID: t.press.id, Value: devices.Number(float64(number))})
	}
}
