package panel_test

import (
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/front/panel"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
	"readback/simulators/gpiosim"
)

const house = `devices: [{id: zone, kind: valve, safety: {max_on: 1h}, driver: {type: gpio, pin: GPIO17}}]`

// wire hangs a body of a kind on a pin of a board of its own.
func wire(h *House, kind devices.Kind, pin gpiosim.Pin) (*gpiosim.Board, *simulators.Body) {
	d := devices.Device{Kind: kind, Properties: kind.Specs()[:1]}
	d.Properties[0].Type = devices.TypeBool
	board, body := &gpiosim.Board{}, simulators.NewBody(d, nil)
	_, err := board.Attach(gpiosim.Wiring{Main: pin}, body)
	h.Must(err)
	return board, body
}

func TestTheButtonLatchesTheStopForAsLongAsItIsHeld(t *testing.T) {
	for _, normallyClosed := range []bool{false, true} {
		Run(t, house, func(t *testing.T, h *House) {
			board, button := wire(h, devices.Sensor, gpiosim.Pin{Name: "GPIO26", ActiveLow: !normallyClosed})
			defer panel.Start(h.Hub, config.GPIO{EmergencyStop: &config.StopButton{Pin: "GPIO26", NormallyClosed: normallyClosed}}, board)()
			h.Pass(time.Second)
			h.Write("zone open=true", devices.Verified)
			button.Press(State("value=true"))
			h.Pass(30 * time.Millisecond)
			h.Truly("zone open=false")

			h.Must(h.Hub.Engine.Resume(Owner))
			h.Pass(time.Second)
			h.Write("zone open=true", devices.Denied)
			button.Press(State("value=false"))
			h.Pass(time.Second)
			h.Write("zone open=true", devices.Denied)
			h.Must(h.Hub.Engine.Resume(Owner))
			h.Write("zone open=true", devices.Verified)

			button.SetFault(simulators.Mute, true)
			h.Pass(time.Minute)
			if open := h.Body("zone").Truth()[devices.Open].Bool(); open == normallyClosed {
				t.Errorf("normally closed %v: with the button unreadable, open is %v", normallyClosed, open)
			}
			told := 0
			for _, item := range h.Feed() {
				if item.Alert != nil && strings.Contains(item.Alert.Message, "button does not work") {
					told++
				}
			}
			if told != 1 {
				t.Errorf("a person was told %d times", told)
			}
		})
	}
}

func TestTheHeartbeatBeatsUntilTheEnd(t *testing.T) {
	Run(t, house, func(t *testing.T, h *House) {
		board, relay := wire(h, devices.Switch, gpiosim.Pin{Name: "GPIO26"})
		stop := panel.Start(h.Hub, config.GPIO{Heartbeat: &config.HeartbeatPin{Pin: "GPIO26", Every: devices.Duration(500 * time.Millisecond)}}, board)
		h.Pass(9200 * time.Millisecond)
		stop()
		if h.Pass(time.Minute); relay.Starts() != 10 || relay.Truth()[devices.On].Bool() {
			t.Errorf("%d beats, and it ends %s", relay.Starts(), relay.Truth())
		}
	})
}
