//go:build slow

package matter

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/config"
	"readback/interop/peer"
)

const bench = `matter: {url: "` + serverURL + `"}
devices:
  - {id: plug, kind: switch, verify: {timeout: 3s}, driver: {type: matter, node: 1, endpoint: 1}}
  - {id: lamp, kind: light, properties: [brightness, color, color_temp], driver: {type: matter, node: 1, endpoint: 2}}
  - {id: tap, kind: valve, safety: {max_on: 10m}, verify: {timeout: 3s}, driver: {type: matter, node: 1, endpoint: 3}}
  - {id: door, kind: lock, driver: {type: matter, node: 1, endpoint: 4}}
  - {id: blind, kind: cover, properties: [tilt], driver: {type: matter, node: 1, endpoint: 5}}
  - {id: fan, kind: fan, properties: [speed], driver: {type: matter, node: 1, endpoint: 6}}
  - {id: heating, kind: thermostat, driver: {type: matter, node: 1, endpoint: 7}}
  - {id: air, kind: sensor, driver: {type: matter, node: 1, endpoint: 8}}
  - {id: broken, kind: sensor, class: temperature, driver: {type: matter, node: 1, endpoint: 9}}
  - {id: leak, kind: sensor, class: leak, driver: {type: matter, node: 1, endpoint: 10, sleepy: true}}
  - {id: bell, kind: button, driver: {type: matter, node: 1, endpoint: 11}}
  - {id: ghost, kind: switch, verify: {timeout: 1s}, driver: {type: matter, node: 1, endpoint: 13}}
  - {id: stranger, kind: light, driver: {type: matter, node: 2}}
  - {id: beyond, kind: light, driver: {type: matter, node: 1, endpoint: 40}}
`

// withBench runs a test in a namespace, on a commissioned device and a gateway that has all of its endpoints.
func withBench(t *testing.T, test func(f *fabric, h *peer.House)) {
	f := install(t)
	if !peer.Isolated(t) {
		return
	}
	f.commission()
	h := peer.NewHouse(t, bench)
	h.Up()
	h.Await("plug", "on=false", devices.Reported)
	test(f, h)
}

func TestEachKind(t *testing.T) {
	withBench(t, func(f *fabric, h *peer.House) {
		for _, step := range [][]string{
			{"plug on=true", "plug true"}, {"plug on=true"}, {"plug on=false", "plug false"},
			{"lamp brightness=40 color_temp=2500", "lamp true", "level 102", "mireds 400"},
			{"lamp color=red", "x 0.64"}, {"lamp color=#20a0ff"}, {"lamp on=false", "lamp false"},
			{"tap open=true", "tap 1"}, {"tap open=false", "tap 0"},
			{"door locked=false", "bolt 2"}, {"door locked=true", "bolt 1"},
			{"blind position=30 tilt=80", "lowered 7000", "turned 2000"}, {"blind position=100", "lowered 0", "turned 2000"}, {"blind stop"},
			{"fan speed=60", "fan 60"}, {"fan on=false", "fan 0"}, {"fan on=true"},
			{"heating mode=heat target=21.5", "mode 4", "setpoint 2150"}, {"heating mode=off", "mode 0"},
		} {
			h.Set(step[0], devices.Verified)
			f.truly(step[1:]...)
		}
		h.Set("ghost on=true", devices.Unknown)
		f.truly("ghost true") // as far as the bridge knows
		h.Await("air", "value=-2.5", devices.Reported)
		h.Await("leak", "value=false", devices.Assumed) // so far it is the server's cache
		f.tell("wet")
		h.Await("leak", "value=true", devices.Reported)
		f.tell("press")
		h.AwaitPress("bell", devices.PressDouble)

		report := h.Says("doctor", "its own timer shuts it (openDuration)")
		for id, cause := range map[string]string{
			"broken": "does not know its value", "stranger": "has no node 2", "beyond": "has no endpoint 40", "ghost": "behind a bridge",
		} {
			if problem := h.Read(id).Problem; !strings.Contains(problem, cause) || !strings.Contains(report, cause) {
				t.Errorf("%s: the gateway says %q, and the doctor:\n%s", id, problem, report)
			}
		}
		h.Says("discover", "Devices found: 0", "Already there: 12")
		h.Stop(syscall.SIGTERM)
		peer.Must(t, os.Remove(h.Config))
		h.Says("init --matter 127.0.0.1", "Devices found: 12")
		written, err := config.Load(h.Config, config.Options{})
		peer.Must(t, err)
		for _, u := range written.House.Units {
			c, _ := catalog.Matter(u.Wiring)
			// The plug has no name of its own, and is in one box with a valve.
			if u.Device.Undecided != (c.Endpoint == 1 || c.Endpoint == 3) || c.Echo != (c.Endpoint == 13) {
				t.Errorf("%s, at endpoint %d: undecided is %v, and echo %v", u.Device.ID, c.Endpoint, u.Device.Undecided, c.Echo)
			}
		}
		h.Says("doctor", "it reads open=false", "it reads locked=true", "it reads value=-2.5")
	})
}

func TestStuckFrozenAndRestarted(t *testing.T) {
	withBench(t, func(f *fabric, h *peer.House) {
		h.Set("door locked=false", devices.Verified)
		f.tell("jam")
		h.Set("plug on=true", devices.Failed)
		h.Set("tap open=true", devices.Failed)
		if r := h.Set("door locked=true", devices.Unknown); !strings.Contains(r.Reason, "jammed") {
			t.Errorf("the lock's reason is %q", r.Reason)
		}
		f.tell("free")
		h.Set("door locked=true", devices.Verified)

		for _, frozen := range []*peer.Process{f.server, f.device} {
			f.signal(frozen, syscall.SIGSTOP)
			h.Set("door locked=false", devices.Unknown)
			h.Set("plug on=false", devices.Unknown) // which the server's cache would confirm
			f.signal(frozen, syscall.SIGCONT)
			h.Await("plug", "on=false", devices.Reported)
			h.Set("plug on=false", devices.Verified)
			f.truly("bolt 1")
		}

		f.server.Stop(syscall.SIGTERM)
		if r := h.Set("plug on=true", devices.Unknown); r.Sent || !strings.Contains(r.Reason, "Matter server") {
			t.Errorf("without a server: %+v", r)
		}
		f.startServer()
		h.Await("plug", "on=false", devices.Reported)

		f.stopDevice()
		f.startDevice()
		h.Await("plug", "on=false", devices.Reported)
		h.Set("plug on=true", devices.Verified)
		f.truly("plug true")
	})
}

func TestTheValveIsShutWhateverDies(t *testing.T) {
	withBench(t, func(f *fabric, h *peer.House) {
		h.Set("tap open=true --for 3s", devices.Verified)
		h.Stop(os.Kill)
		f.truly("tap 1")
		f.awaitTruth("tap", "0")

		for _, shut := range []func(){
			func() { h.Says("stop-outputs", "tap") },
			func() { h.Rewrite("devices: []"); h.Up() },
		} {
			h.Rewrite(bench)
			h.Up()
			h.Set("tap open=false", devices.Verified)
			h.Set("tap open=true", devices.Verified)
			h.Stop(os.Kill)
			shut()
			f.awaitTruth("tap", "0")
		}
	})
}

func TestAStartThatLandsLateIsShut(t *testing.T) {
	withBench(t, func(f *fabric, h *peer.House) {
		f.signal(f.device, syscall.SIGSTOP)
		h.Set("tap open=true", devices.Unknown)
		f.signal(f.device, syscall.SIGCONT)
		h.Set("plug on=true", devices.Verified) // behind whatever the server still held
		h.Await("tap", "open=false", devices.Reported)
		if f.device.Truth("tap") == "1" {
			t.Error("the valve is open")
		}
	})
}
