package hub_test

import (
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

func TestANoteOutlastsARestartForTheRestOfItsTime(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		h.Body("lawn").SetFault(simulators.Stuck, true)
		h.Write("lawn open=true", devices.Failed) // and a stop for safety follows
		for range 30 {
			h.Write("lamp on=true", devices.Verified)
			h.Write("lamp on=false", devices.Verified)
		}
		h.Pass(5 * time.Minute)
		h.Crash()
		shows(h, overview(h, Owner).Devices["lawn"], "Lawn is still closed")
		h.Pass(4 * time.Minute)
		shows(h, overview(h, Owner).Devices["lawn"], "Lawn is still closed")
		h.Pass(2 * time.Minute)
		shows(h, overview(h, Owner).Devices["lawn"], "!note")
	})
}

func TestARestartBringsBackNoNoteWhoseCauseHasGone(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		h.Body("lamp").SetFault(simulators.Stuck, true)
		h.Write("lamp on=true", devices.Failed)
		h.Body("lamp").SetFault(simulators.Stuck, false)
		h.Write("lamp on=false", devices.Verified)
		h.Body("freezer").SetFault(simulators.Mute, true)
		h.Write("freezer on=true", devices.Unknown)
		h.Body("freezer").SetFault(simulators.Mute, false)
		h.Pass(time.Minute)
		h.Crash()
		h.Pass(7 * time.Second)
		shows(h, overview(h, Owner).Devices, "!note")
	})
}

func TestARecalledNoteCountsFromTheEndOfAnApprovedWrite(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		h.Write("freezer on=true", devices.Verified)
		h.Body("freezer").SetFault(simulators.Stuck, true)
		asked := h.WriteAs(devices.Caller{Name: "helper", Role: devices.Agent}, "freezer on=false", devices.AwaitingApproval)
		h.Pass(8 * time.Minute)
		_, err := h.Hub.Engine.Approve(t.Context(), Owner, asked.ID, true)
		h.Must(err)
		h.Pass(5 * time.Minute)
		h.Crash()
		shows(h, overview(h, Owner).Devices["freezer"], "Freezer is still on")
	})
}

func TestARestartBringsBackNoNoteOfADeviceThatHasChangedSince(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		h.Body("lamp").SetFault(simulators.Stuck, true)
		h.Write("lamp on=true", devices.Failed)
		h.Body("lamp").Heal()
		for _, state := range []string{"on=true", "on=false"} {
			h.Pass(20 * time.Second)
			h.Body("lamp").Press(State(state))
		}
		h.Pass(20 * time.Second)
		h.Crash()
		shows(h, overview(h, Owner).Devices, "!note")
	})
}
