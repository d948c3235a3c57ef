package reconcile_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/internal/store/journal"
	"readback/simulators"
)

// untimed has no device timer, so that only the gateway can shut the valve.
const untimed = `
devices:
  - {id: valve, preset: irrigation_zone, driver: {type: tasmota, topic: v, timer: false}}
  - {id: lamp, kind: light, driver: {type: tasmota, topic: l}}
  - {id: main, preset: main_shutoff, driver: {type: tasmota, topic: m}}
  - {id: door, kind: lock, driver: {type: tasmota, topic: d}}
`

func TestARestartShutsTheValveEvenIfItReconnectsLate(t *testing.T) {
	Run(t, untimed, func(t *testing.T, h *House) {
		h.Write("valve open=true", devices.Verified)
		h.Body("valve").SetFault(simulators.Offline, true)
		h.Crash()
		h.Pass(10 * time.Second)
		h.Alerts("shutoff/valve")
		h.Crash()
		h.Denied("valve open=true", "shutoff")
		h.Pass(time.Hour)
		h.Body("valve").Heal()
		h.Pass(4 * time.Second)
		h.Truly("valve open=false")
		h.Truly("main open=true")
		h.Alerts()
	})
}

func TestACleanShutdownShutsWhatRunsUnderALimit(t *testing.T) {
	Run(t, untimed, func(t *testing.T, h *House) {
		h.Write("valve open=true", devices.Verified)
		h.Write("lamp on=true", devices.Verified)
		h.Must(h.Stop())
		h.Truly("valve open=false")
		h.Truly("lamp on=true")
		h.Truly("main open=true")
	})
}

func TestAValveOpenedByHandIsTimeLimitedToo(t *testing.T) {
	for _, house := range []string{untimed, valve("max_on: 30m")} {
		RunStopped(t, house, func(t *testing.T, h *House) {
			h.Body("valve").Press(State("open=true"))
			h.Up()
			h.Pass(29 * time.Minute)
			h.Truly("valve open=true")
			h.Pass(time.Minute)
			h.Truly("valve open=false")
		})
	}
}

func TestTheDevicesOwnTimerShutsItWithTheGatewayDead(t *testing.T) {
	Run(t, valve("max_on: 30m"), func(t *testing.T, h *House) {
		h.Write("valve open=true for=10m", devices.Verified)
		h.Pass(6 * time.Minute)
		h.Body("valve").SetFault(simulators.Reboot, true) // it comes back with the whole 10m
		h.Pass(2 * time.Second)
		h.Must(h.Kill())
		h.Pass(4 * time.Minute)
		h.Truly("valve open=false")
	})
}

func TestAnOldTimerDoesNotCutAnUnlimitedRun(t *testing.T) {
	Run(t, valve("max_on: none"), func(t *testing.T, h *House) {
		h.Write("valve open=true for=1m", devices.Verified)
		h.Pass(2 * time.Minute)
		h.Body("valve").Press(State("open=true"))
		h.Pass(time.Hour)
		h.Truly("valve open=true")
	})
}

func TestAStartThatLandsLateIsShutAtOnce(t *testing.T) {
	Run(t, untimed, func(t *testing.T, h *House) {
		h.Body("valve").SetFault(simulators.Deaf, true)
		h.Write("valve open=true", devices.Failed)
		h.Body("valve").Heal()
		h.Pass(10 * time.Second)
		h.Body("valve").Apply(State("open=true")) // silently
		h.Pass(1500 * time.Millisecond)
		h.Truly("valve open=false")
	})
}

func TestAShutOffOutlivesTheDevicesEntryInTheConfig(t *testing.T) {
	const without = "devices: [{id: lamp, kind: light, driver: {type: tasmota, topic: l}}]"
	rewired := strings.Replace(untimed, "topic: v,", "topic: other,", 1)
	for _, next := range []string{without, rewired} {
		for _, restart := range []bool{false, true} {
			Run(t, untimed, func(t *testing.T, h *House) {
				h.Write("valve open=true", devices.Verified)
				h.Body("valve").SetFault(simulators.Offline, true)
				if h.Options.Config = h.Config(next); !restart {
					h.Must(h.Hub.Reload(h.Options.Config))
					h.Pass(time.Minute)
				}
				h.Crash()
				h.Crash()
				h.Body("valve").Heal()
				h.Pass(time.Minute)
				h.Truly("valve open=false")
				h.Body("valve").Press(State("open=true"))
				h.Crash()
				h.Pass(time.Hour)
				h.Truly("valve open=true") // it is no longer ours
			})
		}
	}
}

func TestTheShutOffOfAnOldWiringSaysSo(t *testing.T) {
	Run(t, untimed, func(t *testing.T, h *House) {
		h.Write("valve open=true", devices.Verified)
		h.Must(h.Hub.Reload(h.Config(strings.Replace(untimed, "topic: v,", "topic: other,", 1))))
		h.Pass(time.Second)
		var last devices.Receipt
		for _, item := range h.Feed() {
			if item.Receipt != nil {
				last = *item.Receipt
			}
		}
		if last.Outcome != devices.Verified || !strings.Contains(last.Reason, "as it was wired before") {
			t.Errorf("%+v", last)
		}
	})
}

func TestAReloadMovesNothingAndTightensRuns(t *testing.T) {
	Run(t, valve("max_on: 30m, rate: 1/1h"), func(t *testing.T, h *House) {
		h.Write("valve open=true", devices.Verified)
		h.Must(h.Hub.Reload(h.Config(valve("max_on: 5m, rate: 1/1h"))))
		h.Pass(4 * time.Minute)
		h.Truly("valve open=true")
		h.Pass(time.Minute)
		h.Truly("valve open=false")
		h.Denied("valve open=true", "rate")
	})
}

func TestNothingSupersedesAStop(t *testing.T) {
	Run(t, untimed, func(t *testing.T, h *House) {
		h.Write("valve open=true", devices.Verified)
		h.Body("valve").SetFault(simulators.Slow, true)
		first, _ := h.Hub.Engine.Submit(Owner, Request("valve open=false"))
		h.Pass(100 * time.Millisecond)
		second, _ := h.Hub.Engine.Submit(Assistant, Request("valve open=false"))
		h.Write("valve open=true", devices.Verified)
		for _, stop := range []devices.Receipt{first, second} {
			if r, _ := h.Hub.Engine.Wait(t.Context(), Owner, stop.ID); r.Outcome != devices.Verified {
				t.Errorf("a stop is %s", r.Outcome)
			}
		}
	})
}

func TestBrokenStorageDeniesStartsAndNothingElse(t *testing.T) {
	for name, disk := range map[string]func(bool) error{
		"full":    func(bool) error { return errors.New("no space left on device") },
		"hanging": func(bool) error { time.Sleep(20 * time.Second); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			Run(t, untimed, func(t *testing.T, h *House) {
				h.Write("valve open=true", devices.Verified)
				h.Write("main open=false", devices.Verified)
				h.SetDisk(disk)
				asked := time.Now()
				stop := h.Write("valve open=false", devices.Verified)
				if history := h.Body("valve").History(); stop.Durable || !history[len(history)-1].Time.Equal(asked) {
					t.Errorf("durable %v, shut after %s", stop.Durable, history[len(history)-1].Time.Sub(asked))
				}
				h.Denied("valve open=true", "storage")
				h.Truly("valve open=false")
				h.Write("lamp on=true", devices.Verified)
				h.Write("main open=true", devices.Verified)
				h.Write("door locked=false", devices.Verified)
				h.Pass(time.Second)
				h.Alerts("storage")
				if events := h.Events(""); events[len(events)-1].Durable || events[len(events)-1].Epoch == events[0].Epoch {
					t.Errorf("events: %+v", events)
				}
				h.SetDisk(nil)
				h.Pass(time.Minute)
				h.Alerts()
				h.Crash()
				if r, err := h.Hub.Engine.Wait(t.Context(), Owner, stop.ID); err != nil || r.Outcome != devices.Verified {
					t.Errorf("the stop was not stored afterwards: %+v, %v", r, err)
				}
				h.Write("valve open=true", devices.Verified)
			})
		})
	}
}

func TestALostJournalIsSetAsideAndLatches(t *testing.T) {
	for name, damage := range map[string][]byte{"garbage": []byte(strings.Repeat("x", 8192)), "empty": {}} {
		t.Run(name, func(t *testing.T) {
			Run(t, untimed, func(t *testing.T, h *House) {
				h.Write("valve open=true", devices.Verified)
				h.Must(h.Kill())
				path := filepath.Join(h.Options.Config.DataDir, journal.FileName)
				h.Must(os.WriteFile(path, damage, 0o600))
				h.Must(os.RemoveAll(path + "-wal"))
				h.Up()
				h.Truly("valve open=false")
				h.Truly("main open=true")
				h.Crash()
				h.Denied("valve open=true", "storage")
				h.Write("lamp on=true", devices.Verified)
				aside, _ := filepath.Glob(path + ".damaged-*[0-9]")
				if kept, _ := os.ReadFile(strings.Join(aside, "")); len(aside) != 1 || string(kept) != string(damage) {
					t.Errorf("set aside: %v", aside)
				}
				h.Must(h.Hub.Engine.Resume(Owner))
				h.Write("valve open=true", devices.Verified)
			})
		})
	}
}

func TestARestoredBackupKeepsHistoryAndLatches(t *testing.T) {
	Run(t, untimed, func(t *testing.T, h *House) {
		r := h.Write("lamp on=true", devices.Verified)
		backup := filepath.Join(t.TempDir(), "copy.db")
		h.Must(h.Hub.Journal.Backup(t.Context(), backup))
		h.Must(h.Stop())
		data, err := os.ReadFile(backup)
		h.Must(err)
		h.Must(os.WriteFile(filepath.Join(h.Options.Config.DataDir, journal.FileName), data, 0o600))
		h.Up()
		_, err = h.Hub.Engine.Explain(t.Context(), Owner, r.ID)
		h.Must(err)
		h.Denied("valve open=true", "storage")
		h.Write("lamp on=false", devices.Verified)
		if events := h.Events("lamp"); events[0].Epoch == events[1].Epoch {
			t.Error("the epoch survived a restore")
		}
		h.Must(h.Hub.Engine.Resume(Owner))
		h.Crash()
		h.Write("valve open=true", devices.Verified)
	})
}

func TestAnOutageDoesNotFloodTheHistoryWithStops(t *testing.T) {
	const house = "devices: [{id: valve, preset: irrigation_zone, driver: {type: mqtt, topic: v}}]"
	Run(t, house, func(t *testing.T, h *House) {
		h.Bus.SetDown(true)
		h.Write("valve open=false", devices.Unknown)
		h.Pass(10 * time.Minute)
		stops, err := h.Hub.Journal.Writes(t.Context(), journal.Filter{Limit: 1000})
		if err != nil || len(stops) < 20 || len(stops) > 30 {
			t.Errorf("there were %d tries, want one every 30 s: %v", len(stops), err)
		}
	})
}
