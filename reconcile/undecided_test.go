package reconcile_test

import (
	"strings"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const undecided = `devices:
  - {id: ours, kind: switch, area: Shed, undecided: true, driver: {type: tasmota, topic: a}}
  - {id: theirs, kind: motor, area: Shed, undecided: true, driver: {type: tasmota, topic: b}, safety: {max_on: 1h}}
  - {id: lamp, kind: light, area: Shed, driver: {type: tasmota, topic: c}}
`

func bothRunning(t *testing.T, test func(t *testing.T, h *House)) {
	Run(t, undecided, func(t *testing.T, h *House) {
		h.Write("ours on=true", devices.Verified)
		h.Body("theirs").Press(State("on=true"))
		h.Pass(5 * time.Second)
		test(t, h)
	})
}

func TestOnlyWhatTheGatewayStartedOfTheUndecidedIsStopped(t *testing.T) {
	for name, stop := range map[string]func(*House){
		"shutdown": func(h *House) { h.Must(h.Stop()); h.Up() },
		"crash":    (*House).Crash,
		"emergency stop": func(h *House) {
			_, err := h.Hub.Engine.EmergencyStop(h.T.Context(), Assistant)
			if h.Must(err); !strings.Contains(h.Hub.Engine.Alerts(Owner)[0].Say, "I left Theirs alone") {
				h.T.Errorf("%+v", h.Hub.Engine.Alerts(Owner))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothRunning(t, func(t *testing.T, h *House) {
				stop(h)
				h.Pass(time.Minute)
				h.Truly("ours on=false")
				h.Truly("theirs on=true")
				h.Pass(time.Hour) // its limit applies
				h.Truly("theirs on=false")
			})
		})
	}
}

func TestTheUndecidedAreLeftOutOfGroupsAndAgentsAsk(t *testing.T) {
	bothRunning(t, func(t *testing.T, h *House) {
		receipts, err := h.Hub.Engine.WriteGroup(t.Context(), Owner, devices.Group{Area: "Shed"}, Request(" on=false"))
		if h.Must(err); len(receipts) != 1 {
			t.Errorf("%+v", receipts)
		}
		agent := Assistant
		agent.Mode = devices.ModeUnattended
		h.WriteAs(agent, "ours on=false", devices.AwaitingApproval)
		waiting := h.WriteAs(agent, "theirs on=false", devices.AwaitingApproval)
		h.Truly("theirs on=true")
		_, err = h.Hub.Engine.Approve(t.Context(), Owner, waiting.ID, true)
		h.Must(err)
		h.Truly("theirs on=false")
	})
}

func TestAPlainStopGoesOnlyToACoverThatMayBeMoving(t *testing.T) {
	for _, read := range []string{"", ", read: {topic: b/get}"} {
		Run(t, `devices: [{id: blind, kind: cover, driver: {type: mqtt, command_topic: b/set, state_topic: b/at, stop: {payload: MY}`+read+`}}]`, func(t *testing.T, h *House) {
			stops := 0
			defer h.Bus.Listen("b/set", func(_ string, payload []byte) {
				if string(payload) == "MY" {
					stops++
				}
			})()
			if r, err := h.Hub.Engine.Write(t.Context(), Assistant, Request("blind stop")); err != nil || !r.Settled() || r.Sent {
				t.Errorf("at rest: %+v, %v", r, err)
			}
			_, err := h.Hub.Engine.Submit(Owner, Request("blind position=100"))
			h.Must(err)
			h.Pass(2 * time.Second)
			h.Body("blind").SetFault(simulators.Mute, true)
			_, err = h.Hub.Engine.EmergencyStop(t.Context(), Owner)
			h.Must(err)
			h.Pass(2 * time.Minute)
			if at := h.Body("blind").Truth()[devices.Position].Number(); stops != 1 || at == 100 {
				t.Errorf("%d stops were sent, and it stands at %g", stops, at)
			}
		})
	}
}

func TestARedundantStartDoesNotMakeAnUndecidedValveOurs(t *testing.T) {
	RunStopped(t, `devices: [{id: main, kind: valve, undecided: true, safety: {max_on: none},
  driver: {type: mqtt, command_topic: m/set, state_topic: m/state}}]`, func(t *testing.T, h *House) {
		h.Body("main").Press(State("open=true"))
		h.Up()
		h.Write("main open=true", devices.Unknown)
		_, err := h.Hub.Engine.EmergencyStop(t.Context(), Owner)
		h.Must(err)
		h.Pass(time.Minute)
		h.Truly("main open=true")
	})
}

func TestAnUndecidedRelayKeepsItsOwnTimer(t *testing.T) {
	Run(t, `devices: [{id: relay, kind: switch, risk: irreversible, undecided: true, driver: {type: tasmota, topic: a}}]`, func(t *testing.T, h *House) {
		h.Write("relay on=true for=20s", devices.Verified)
		if left := h.Body("relay").TimerLeft(); left != 0 {
			t.Errorf("its timer was set to %s", left)
		}
		h.Pass(21 * time.Second)
		h.Truly("relay on=false")
	})
}
