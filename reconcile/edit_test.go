package reconcile_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/internal/store/journal"
	"readback/reconcile"
	"readback/simulators"
)

// bothWays runs a test once with its edits made by reload, and once across a crash.
func bothWays(t *testing.T, yaml string, test func(t *testing.T, h *House, edit func(yaml string))) {
	t.Run("reload", func(t *testing.T) {
		Run(t, yaml, func(t *testing.T, h *House) {
			test(t, h, func(yaml string) {
				h.Options.Config = h.Config(yaml)
				h.Must(h.Hub.Reload(h.Options.Config))
				h.Pass(200 * time.Millisecond)
			})
		})
	})
	t.Run("restart", func(t *testing.T) {
		Run(t, yaml, func(t *testing.T, h *House) {
			test(t, h, func(yaml string) {
				h.Options.Config = h.Config(yaml)
				h.Crash()
			})
		})
	})
}

const oneTap = `devices:
  - {id: tap, kind: valve, driver: {type: tasmota, topic: garden, timer: false}, safety: {max_on: 10m, rate: 2/1h, budget: 15m/24h}}
  - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}
`

const noTap = `devices: [{id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}]`

func TestAHoldFollowsTheThingThroughEveryEdit(t *testing.T) {
	bothWays(t, oneTap, func(t *testing.T, h *House, edit func(string)) {
		_, err := h.Hub.Engine.Hold(Owner, reconcile.HoldRequest{Group: devices.Group{Devices: []string{"tap"}}})
		h.Must(err)
		edit(strings.Replace(oneTap, "id: tap", "id: hose", 1))
		h.Denied("hose open=true", "hold")
		edit(noTap)
		edit(`devices:
  - {id: relay, kind: switch, driver: {type: mqtt, command_topic: cmnd/garden/POWER, state_topic: stat/garden/POWER}, safety: {max_on: 1m}}`)
		h.Denied("relay on=true", "hold")
		h.Truly("tap open=false")
	})
}

func TestWhatWasSpentAndTheHistoryFollowARename(t *testing.T) {
	bothWays(t, oneTap, func(t *testing.T, h *House, edit func(string)) {
		h.Write("tap open=true", devices.Verified)
		h.Pass(11 * time.Minute)
		edit(strings.Replace(oneTap, "id: tap", "id: hose", 1))
		h.Denied("hose open=true for=6m", "budget")
		h.Write("hose open=true for=1m", devices.Verified)
		h.Pass(2 * time.Minute)
		h.Denied("hose open=true for=1m", "rate")
		writes, err := h.Hub.Writes(t.Context(), Owner, "hose", journal.Filter{Limit: 50})
		if h.Must(err); writes[len(writes)-1].Device != "tap" {
			t.Errorf("the history begins with %+v", writes[len(writes)-1])
		}
	})
}

func TestASecondEntryIsNoWayAroundTheFirst(t *testing.T) {
	bothWays(t, oneTap, func(t *testing.T, h *House, edit func(string)) {
		edit(oneTap + "  - {id: raw, kind: switch, driver: {type: tasmota, topic: garden, relay: 1, timer: false}}")
		h.WriteAs(Assistant, "raw on=true", devices.AwaitingApproval)
		h.Denied("raw on=true for=11m", "max_on")
		h.Write("raw on=true", devices.Verified)
		h.Pass(10*time.Minute + time.Second)
		h.Truly("tap open=false")
	})
}

func TestThePumpStopsBeforeAZoneThatLeavesTheConfig(t *testing.T) {
	const pump = "devices:\n  - {id: pump, kind: motor, driver: {type: tasmota, topic: pump}, safety: {max_on: 1h}}\n"
	const zone = "  - {id: zone, kind: valve, supplied_by: pump, driver: {type: tasmota, topic: zone}, safety: {max_on: 30m}}\n"
	for name, edited := range map[string]string{"remove": pump, "rewire": pump + strings.Replace(zone, "topic: zone", "topic: other", 1)} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, pump+zone, func(t *testing.T, h *House, edit func(string)) {
				h.Write("zone open=true", devices.Verified)
				h.Body("pump").SetFault(simulators.Slow, true)
				edit(edited)
				h.Pass(10 * time.Second)
				h.Truly("pump on=false")
				h.Truly("zone open=false")
				if stopped, shut := lastMove(h, "pump"), lastMove(h, "zone"); shut.Before(stopped) {
					t.Errorf("the zone shut %s before the pump stopped", stopped.Sub(shut))
				}
			})
		})
	}
}

func lastMove(h *House, id string) time.Time {
	history := h.Body(id).History()
	return history[len(history)-1].Time
}

func TestAValveThatBecomesEssentialStaysOpen(t *testing.T) {
	const before = `devices: [{id: main, kind: valve, driver: {type: tasmota, topic: main}, safety: {max_on: 5m}}]`
	bothWays(t, before, func(t *testing.T, h *House, edit func(string)) {
		h.Write("main open=true", devices.Verified)
		edit(strings.Replace(before, "safety: {max_on: 5m}", "essential: true, safety: {max_on: none}", 1))
		h.Pass(time.Hour)
		h.Truly("main open=true")
	})
}

func TestAnOldDebtNeverMovesWhatIsEssentialNow(t *testing.T) {
	bothWays(t, oneTap, func(t *testing.T, h *House, edit func(string)) {
		h.Write("tap open=true", devices.Verified)
		h.Body("tap").SetFault(simulators.Offline, true)
		edit(noTap)
		h.Pass(2 * time.Minute)
		h.Alerts("shutoff/tap")
		edit(`devices: [{id: freezer, kind: switch, essential: true, driver: {type: tasmota, topic: garden}}]`)
		h.Body("tap").Heal()
		h.Pass(time.Hour)
		h.Truly("tap open=true")
		h.Alerts()
	})
}

func TestOnlyAPersonWithFullRightsWritesADebtOff(t *testing.T) {
	bothWays(t, oneTap, func(t *testing.T, h *House, edit func(string)) {
		h.Write("tap open=true", devices.Verified)
		h.Body("tap").SetFault(simulators.Offline, true)
		edit(noTap)
		h.Pass(2 * time.Minute)
		h.Must(h.Hub.Engine.Reset(Owner, "tap"))
		guest := devices.Caller{Name: "guest", Role: devices.Person, Rights: devices.Rights{Risk: devices.Reversible}}
		if h.Hub.Engine.WriteOff(guest, "tap") == nil || h.Hub.Engine.WriteOff(Assistant, "tap") == nil {
			t.Error("anyone can write off")
		}
		h.Alerts("shutoff/tap")
		h.Must(h.Hub.Engine.WriteOff(Owner, "tap"))
		h.Crash()
		h.Body("tap").Heal()
		h.Pass(time.Hour)
		h.Alerts()
		h.Truly("tap open=true")
	})
}

func TestARulesTimerGoesWithTheRule(t *testing.T) {
	const rule = ", requires: [{device: lamp, is: {on: true}, for: 10m}]"
	const with = `devices:
  - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}
  - {id: pump, kind: motor, driver: {type: tasmota, topic: pump}, safety: {max_on: 1h` + rule + `}}`
	bothWays(t, with, func(t *testing.T, h *House, edit func(string)) {
		h.Write("lamp on=true", devices.Verified)
		h.Pass(time.Minute)
		edit(strings.Replace(with, rule, "", 1))
		h.Write("lamp on=false", devices.Verified)
		h.Pass(time.Hour)
		h.Write("lamp on=true", devices.Verified)
		edit(with)
		h.Pass(2 * time.Second)
		h.Denied("pump on=true", "requires")
		h.Pass(10 * time.Minute)
		h.Write("pump on=true", devices.Verified)
	})
}

// slowToClose is the driver of a node that has gone silent.
type slowToClose struct{ devices.Driver }

func (d slowToClose) Close() error {
	time.Sleep(time.Minute)
	return d.Driver.Close()
}

func TestATimeLimitHoldsWhileAReloadWaitsForADriver(t *testing.T) {
	const stays = "devices:\n  - {id: valve, kind: valve, driver: {type: gpio, pin: 17}, safety: {max_on: 20s}}\n"
	RunStopped(t, stays+"  - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}", func(_ *testing.T, h *House) {
		h.Options.WrapDriver = func(device devices.Device, d devices.Driver) devices.Driver {
			if device.ID == "lamp" {
				return slowToClose{d}
			}
			return d
		}
		h.Up()
		h.Write("valve open=true", devices.Verified)
		reloaded := make(chan error)
		go func() { reloaded <- h.Hub.Reload(h.Config(stays)) }()
		h.Pass(22 * time.Second)
		h.Truly("valve open=false")
		h.Must(<-reloaded)
	})
}

func TestAStopThatACrashCutOffSparesWhatIsEssentialNow(t *testing.T) {
	const house = "devices: [{id: main, kind: valve, driver: {type: tasmota, topic: main, timer: false}, safety: {max_on: none}}]"
	Run(t, house, func(t *testing.T, h *House) {
		h.Body("main").SetFault(simulators.Offline, true)
		h.Body("main").Press(State("open=true"))
		impatient, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		_, err := h.Hub.Engine.Write(impatient, Owner, Request("main open=false"))
		h.Must(err)
		h.Options.Config = h.Config(strings.Replace(house, "kind: valve,", "kind: valve, essential: true,", 1))
		h.Crash()
		h.Pass(20 * time.Second)
		h.Body("main").Heal()
		h.Pass(time.Minute)
		h.Truly("main open=true")
	})
}
