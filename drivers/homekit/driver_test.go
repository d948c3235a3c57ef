package homekit_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/config"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const bridged = `
devices:
  - {id: lamp, kind: light, properties: [brightness, color_temp], ` + wired + `, aid: 2}}
  - {id: valve, preset: irrigation_zone, ` + wired + `, aid: 3, timer: true}}
  - {id: garage, preset: garage_door, ` + wired + `, aid: 4}}
  - {id: lock, kind: lock, ` + wired + `, aid: 5}}
  - {id: leak, kind: sensor, class: leak, ` + wired + `, aid: 6}}
  - {id: left, kind: switch, ` + wired + `, aid: 7, service: 10}}
  - {id: right, kind: switch, ` + wired + `, aid: 7, service: 20}}
  - {id: blind, kind: cover, ` + wired + `, aid: 8, stop: true}}
  - {id: fan, kind: fan, ` + wired + `, aid: 9}}
`

func TestATargetVerifiesNothing(t *testing.T) {
	for _, request := range []string{"valve open=true", "garage position=100", "lock locked=false", "blind position=60", "fan on=true", "right on=true"} {
		Run(t, bridged, func(_ *testing.T, h *House) {
			body := h.Body(Request(request).Device)
			body.SetFault(simulators.Reverts, true)
			h.Write(request, devices.Failed)
			body.Heal()
			h.Pass(time.Minute)
			h.Write(request, devices.Verified)
			h.Truly(request)
			h.Truly("left on=false")
		})
	}
}

func TestWhatTheAccessoryCannotDoIsNotSent(t *testing.T) {
	Run(t, bridged, func(t *testing.T, h *House) {
		if r := h.Write("garage position=50", devices.Unknown); r.Sent || !strings.Contains(r.Reason, "0 or 100") {
			t.Fatalf("got %+v", r)
		}
		h.Truly("garage position=0")
	})
}

func TestEventsComeAlsoAfterAReconnect(t *testing.T) {
	Run(t, bridged, func(t *testing.T, h *House) {
		for i, state := range []string{"on=true", "on=false"} {
			h.Body("lamp").Press(State(state))
			h.Pass(100 * time.Millisecond)
			if events := h.Events("lamp"); len(events) != i+1 || events[i].Cause != devices.CauseExternal {
				t.Fatalf("got %+v", events)
			}
			h.Body("lamp").SetFault(simulators.Reboot, true)
			h.Pass(3 * time.Second)
		}
		h.Body("leak").Press(State("value=true"))
		h.Pass(time.Millisecond)
		h.Body("leak").Press(State("value=false"))
		h.Pass(time.Second)
		if events := h.Events("leak"); len(events) != 2 {
			t.Fatalf("a brief leak gave %+v", events)
		}
	})
}

func TestSilentNeighboursDoNotHoldUpAStop(t *testing.T) {
	Run(t, bridged, func(t *testing.T, h *House) {
		h.Write("valve open=true", devices.Verified)
		for _, id := range []string{"lamp", "lock", "left", "right", "fan", "leak"} {
			h.Body(id).SetFault(simulators.Mute, true)
			go func() { _, _ = h.Hub.Engine.Read(context.Background(), Owner, id) }()
		}
		h.Pass(time.Second)
		_, err := h.Hub.Engine.Submit(Owner, Request("valve open=false"))
		h.Must(err)
		h.Pass(250 * time.Millisecond)
		h.Truly("valve open=false")
	})
}

func TestALostCommandIsRetriedByTheGateway(t *testing.T) {
	Run(t, bridged, func(t *testing.T, h *House) {
		h.Body("lamp").SetFault(simulators.Lossy, true)
		if r := h.Write("lamp brightness=30", devices.Verified); r.Attempts != 2 {
			t.Fatalf("%d attempts", r.Attempts)
		}
		h.Truly("lamp on=true brightness=30")
	})
}

func TestAValveShutsWhileTheGatewayIsDead(t *testing.T) {
	Run(t, bridged, func(_ *testing.T, h *House) {
		h.Write("valve open=true for=5m", devices.Verified)
		h.Pass(time.Minute)
		h.Alerts()
		h.Must(h.Kill())
		h.Truly("valve open=true")
		h.Pass(4*time.Minute + 2*time.Second)
		h.Truly("valve open=false")
	})
}

func TestASimulationReachesNoAccessory(t *testing.T) {
	Run(t, bridged, func(t *testing.T, h *House) {
		ctx, controller := context.Background(), h.Hub.Accessories()
		_, discoverErr := controller.Discover(ctx)
		_, pairErr := controller.Pair(ctx, "1A:2B:3C:4D:5E:6F", "314-15-926")
		for _, err := range []error{discoverErr, pairErr, controller.Unpair(ctx, "1A:2B:3C:4D:5E:6F", true)} {
			if !errors.Is(err, devices.ErrInvalid) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestMistakesInTheConfig(t *testing.T) {
	for device, want := range map[string]string{
		`kind: light, driver: {type: homekit}`:                  "is not an id",
		`kind: light, driver: {type: homekit, accessory: ../x}`: "is not an id",
		`preset: feeder, ` + wired + `}`:                        "no service for a dispenser",
		`kind: sensor, class: power, ` + wired + `}`:            "needs a class",
		`kind: light, ` + wired + `, timer: true}`:              "only for a valve",
		`kind: light, ` + wired + `, aid: -1}`:                  "count from 1",
	} {
		_, err := config.Parse("gateway.yaml", []byte("devices: [{id: a, "+device+"}]"), config.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", device, err, want)
		}
	}
}
