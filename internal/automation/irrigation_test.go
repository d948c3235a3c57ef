package automation_test

import (
	"strings"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

func everythingIsShut(h *House) {
	h.T.Helper()
	for _, claim := range []string{"zone_lawn open=false", "zone_beds open=false", "pump on=false", "flow value=0"} {
		h.Truly(claim)
	}
}

func TestZonesAreWateredInTurn(t *testing.T) {
	Run(t, cottage(t), func(t *testing.T, h *House) {
		if run := start(h, Owner, "water_zones", "lawn=2m beds=1m"); run.Outcome != agent.Scheduled {
			t.Fatalf("%+v", run)
		}
		h.Pass(115 * time.Second)
		h.Truly("zone_lawn open=true")
		h.Truly("zone_beds open=false")
		h.Pass(time.Minute)
		h.Truly("zone_lawn open=false")
		h.Truly("zone_beds open=true")
		h.Truly("pump on=true")
		h.Pass(20 * time.Second)
		everythingIsShut(h)
		ended(h, "water_zones", agent.Done, "Lawn ran for the full 2m, then confirmed the shut-off.", "Flower beds ran for the full 1m")
		told(h, 0, "")
	})
}

func TestAJammedZoneIsShutAndTheNextIsWatered(t *testing.T) {
	Run(t, cottage(t), func(t *testing.T, h *House) {
		h.Body("zone_lawn").SetFault(simulators.Jammed, true)
		start(h, Owner, "water_zones", "beds=1m")
		h.Pass(3 * time.Minute)
		everythingIsShut(h)
		run := ended(h, "water_zones", agent.Partial, "Lawn failed to take open=true", "Flower beds ran for the full")
		started(h, "zone_beds", 1)
		if strings.Contains(run.Report, "Lawn confirmed open=true") {
			t.Fatal(run.Report)
		}
		told(h, 1, "The lawn did not get its water")
		told(h, 1, "was only partly done")
	})
}

func TestAZoneThatWillNotShutIsReportedAndTheNextStaysShut(t *testing.T) {
	Run(t, cottage(t), func(t *testing.T, h *House) {
		start(h, Owner, "water_zones", "lawn=1m")
		h.Body("zone_lawn").SetFault(simulators.Stuck, true)
		h.Pass(5 * time.Minute)
		h.Truly("pump on=false")
		started(h, "zone_beds", 0)
		ended(h, "water_zones", agent.Partial, "Lawn has not confirmed that it is off", "Lawn may still be running")
	})
}

func TestALeakEndsTheWatering(t *testing.T) {
	Run(t, cottage(t), func(t *testing.T, h *House) {
		start(h, Owner, "water_zones", "")
		h.Pass(4 * time.Minute)
		press(h, "leak value=true")
		h.Pass(10 * time.Second)
		everythingIsShut(h)
		ended(h, "water_zones", agent.Partial, "gave way to the trip leak", "Lawn was stopped")
		told(h, 1, "gave way to the trip leak")
		told(h, 0, "Going on with the beds")

		press(h, "leak value=false")
		h.Must(h.Hub.Engine.Reset(Owner, "leak"))
		h.Pass(3 * time.Minute)
		started(h, "zone_lawn", 1)
		started(h, "zone_beds", 0)
	})
}

func TestAKillAtAnyMomentEndsWithEverythingShut(t *testing.T) {
	for _, after := range []time.Duration{time.Millisecond, 5 * time.Second, 29900 * time.Millisecond, 30050 * time.Millisecond, 45 * time.Second} {
		t.Run(after.String(), func(t *testing.T) {
			Run(t, cottage(t), func(t *testing.T, h *House) {
				start(h, Owner, "water_zones", "lawn=30s beds=30s")
				h.Pass(after)
				lawn, beds := h.Body("zone_lawn").Starts(), h.Body("zone_beds").Starts()
				h.Crash()
				h.Pass(2 * time.Minute)
				everythingIsShut(h)
				started(h, "zone_lawn", lawn)
				started(h, "zone_beds", beds)
				run := ended(h, "water_zones", agent.Partial, "Lawn confirmed open=true for 30s", "the gateway stopped during this run", "Flower beds confirmed open=false")
				if strings.Contains(run.Report, "Flower beds ran for the full") || (after < 30*time.Second && strings.Contains(run.Report, "ran for the full")) {
					t.Fatal(run.Report)
				}
				h.Crash()
				h.Pass(time.Minute)
				told(h, 1, "the gateway stopped during this run")
			})
		})
	}
}

func TestACleanStopEndsTheWatering(t *testing.T) {
	Run(t, cottage(t), func(t *testing.T, h *House) {
		start(h, Owner, "water_zones", "")
		h.Must(h.Stop())
		everythingIsShut(h)
		h.Up()
		h.Pass(time.Minute)
		ended(h, "water_zones", agent.Partial, "the gateway is stopping")
	})
}

func TestTheEmergencyStopEndsTheWatering(t *testing.T) {
	Run(t, cottage(t), func(t *testing.T, h *House) {
		start(h, Owner, "water_zones", "")
		_, err := h.Hub.Engine.EmergencyStop(ctx, Owner)
		h.Must(err)
		h.Must(h.Hub.Engine.Resume(Owner))
		h.Pass(3 * time.Minute)
		everythingIsShut(h)
		started(h, "zone_beds", 0)
		ended(h, "water_zones", agent.Partial, "emergency stop")
	})
}

func TestAPersonWhoShutsAZoneEndsTheWatering(t *testing.T) {
	Run(t, cottage(t), func(t *testing.T, h *House) {
		start(h, Owner, "water_zones", "beds=10s")
		h.Pass(time.Minute)
		h.Write("zone_lawn open=false", devices.Verified)
		h.Pass(time.Minute)
		everythingIsShut(h)
		started(h, "zone_lawn", 1)
		started(h, "zone_beds", 0)
		ended(h, "water_zones", agent.Partial, "Lawn was stopped after 1m", "needs a new request")
	})
}

func TestTheGuardNeedsAFreshReading(t *testing.T) {
	Run(t, cottage(t), func(t *testing.T, h *House) {
		h.Body("rain").SetFault(simulators.Mute, true)
		start(h, Owner, "water_zones", "")
		ended(h, "water_zones", agent.Declined, "no fresh reading")
		h.Body("rain").Press(State("value=true"))
		h.Body("rain").Heal()
		if run := start(h, Owner, "water_zones", ""); len(run.Writes) > 0 {
			t.Fatalf("a run that never began wrote: %+v", run.Writes)
		}
		ended(h, "water_zones", agent.Declined, "which is not so")
		started(h, "zone_lawn", 0)
	})
}

func TestGoodNight(t *testing.T) {
	Run(t, cottage(t), func(t *testing.T, h *House) {
		h.Write("living_room_light on=true", devices.Verified)
		h.Write("front_door locked=false", devices.Verified)
		start(h, Owner, "good_night", "")
		ended(h, "good_night", agent.Done)
		h.Truly("living_room_light on=false")
		h.Truly("front_door locked=true")

		h.Write("living_room_light on=true", devices.Verified)
		h.Write("garage position=100", devices.Verified)
		h.Body("porch_light").SetFault(simulators.Offline, true)
		start(h, Owner, "good_night", "")
		ended(h, "good_night", agent.Partial, "Porch light has not confirmed on=false", "waited in vain")
		h.Truly("living_room_light on=false")
		told(h, 1, "The garage door is not known to be closed")
	})
}
