package hapbridge

import (
	"slices"
	"testing"
	"time"

	"github.com/brutella/hap/characteristic"

	"readback/devices"
)

func TestEachPressReachesThePhone(t *testing.T) {
	const house = "homekit: {}\ndevices: [{id: key, kind: button, driver: {type: tasmota, topic: key}}]"
	run(t, house, func(t *testing.T, h *home, p *phone) {
		for _, press := range []string{devices.PressSingle, devices.PressSingle, devices.PressTriple, devices.PressHold, devices.PressDouble} {
			h.Body("key").Click(press)
		}
		h.Pass(3 * time.Second)
		if got := p.read("key", characteristic.TypeProgrammableSwitchEvent); !got.Value.IsZero() {
			t.Errorf("a read repeats a press: %+v", got)
		}
		id := p.id("key", characteristic.TypeProgrammableSwitchEvent)
		p.mu.Lock()
		defer p.mu.Unlock()
		if got := p.events[id]; !slices.Equal(got, []float64{0, 0, 2, 1}) {
			t.Errorf("the events are %v", got)
		}
	})
}
