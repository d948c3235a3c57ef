//go:build slow

package esphome

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"readback/devices"
	"readback/interop/peer"
)

const garden = `devices:
  - {id: jam, kind: switch, driver: {NODE, entity: Jam}}
  - {id: plug, kind: switch, driver: {NODE, entity: Plug}}
  - {id: shed, kind: switch, driver: {NODE, entity: plug, device: Shed, echo: true}}
  - {id: radio, kind: switch, verify: {timeout: 500ms}, driver: {NODE, entity: Radio}}
  - {id: events, kind: switch, driver: {NODE, entity: Lamp}}
  - {id: lamp, kind: light, properties: [brightness], driver: {NODE, entity: Lamp}}
  - {id: strip, kind: light, properties: [brightness, color, color_temp], driver: {NODE, entity: Strip, fade: 500ms}}
  - {id: fan, kind: fan, properties: [speed], driver: {NODE, entity: Garden}}
  - {id: tap, kind: valve, safety: {max_on: 10m}, verify: {timeout: 2s}, driver: {NODE, entity: Tap}}
  - {id: blind, kind: cover, properties: [tilt], driver: {NODE, entity: Blind}}
  - {id: awning, kind: cover, driver: {NODE, entity: Awning}}
  - {id: door, kind: lock, verify: {timeout: 2s}, driver: {NODE, entity: Door}}
  - {id: heating, kind: thermostat, driver: {NODE, entity: Heating}}
  - {id: soil, kind: sensor, class: temperature, driver: {NODE, entity: Soil}}
  - {id: air, kind: sensor, driver: {NODE, entity: Air}}
  - {id: leak, kind: sensor, class: leak, driver: {NODE, entity: Leak}}
  - {id: bell, kind: button, driver: {NODE, entity: Bell}}
`

const (
	plainly = "type: esphome, host: 127.0.0.1"
	sealed  = `type: esphome, host: "` + sealedHost + `", key: "` + key + `"`
)

// withGarden runs a test in a namespace, on the firmware and a gateway that has all of its entities.
func withGarden(t *testing.T, driver string, test func(n *node, h *peer.House)) {
	n := install(t)
	if !peer.Isolated(t) {
		return
	}
	n.start()
	if driver == sealed {
		n.startFront()
	}
	h := peer.NewHouse(t, strings.ReplaceAll(garden, "NODE", driver))
	h.Up()
	h.Await("plug", "on=false", devices.Reported)
	test(n, h)
}

func TestEachKindPlainly(t *testing.T) { withGarden(t, plainly, eachKind) }

func TestEachKindEncrypted(t *testing.T) { withGarden(t, sealed, eachKind) }

func eachKind(n *node, h *peer.House) {
	for _, step := range [][]string{
		{"plug on=true", "plug 1.00", "shed "}, {"plug on=true"}, {"plug on=false", "plug 0.00"},
		{"lamp brightness=40", "lamp 0.40"}, {"lamp on=false", "lamp 0.00"},
		{"strip color=#ff8000 brightness=100", "red 1.00", "green 0.50", "blue 0.00", "cold 0.00", "warm 0.00"},
		{"strip color_temp=2700", "red 0.00", "cold 0.00", "warm 1.00"},
		{"fan speed=50", "fan 0.67"}, {"fan on=false", "fan 0.00"},
		{"tap open=true", "tap 1.00"}, {"tap open=false", "tap 0.00"}, {"tap open=false"},
		{"blind stop", "halt "}, {"blind position=30 tilt=70", "blind 0.30", "slats 0.70"},
		{"door locked=true", "bolt 1.00"}, {"door locked=false", "bolt 0.00"},
		{"heating mode=heat target=21.5", "heat 1.00"}, {"heating mode=off", "heat 0.00"},
	} {
		h.Set(step[0], devices.Verified)
		n.truly(step[1:]...)
	}
	for _, believed := range []string{"shed on=true", "radio on=true", "awning position=100"} {
		h.Set(believed, devices.Unknown)
	}
	n.truly("shed 1.00", "awning 1.00")
	h.Set("awning stop", devices.Unknown)
	n.truly("awning 0.00")
	h.Await("air", "value=18", devices.Reported)
	h.Set("events on=true", devices.Verified)
	n.truly("lamp 0.00")
	h.Await("leak", "value=true", devices.Reported)
	h.Await("soil", "value=21.5", devices.Reported)
	h.AwaitPress("bell", devices.PressDouble)

	h.Stop(syscall.SIGTERM)
	h.Up()
	h.Set("plug on=false", devices.Verified)
	h.Await("soil", "value=21.5", devices.Assumed) // the firmware only repeats it
}

func TestStuckFrozenAndRestarted(t *testing.T) {
	withGarden(t, sealed, func(n *node, h *peer.House) {
		h.Set("jam on=true", devices.Verified)
		h.Set("plug on=true", devices.Failed)
		h.Set("tap open=true", devices.Failed)
		if r := h.Set("door locked=true", devices.Unknown); !strings.Contains(r.Reason, "jammed") {
			t.Errorf("the lock's reason is %q", r.Reason)
		}
		h.Set("jam on=false", devices.Verified)
		h.Set("door locked=true", devices.Verified)

		n.freeze()
		h.Set("door locked=false", devices.Unknown)
		h.Set("plug on=false", devices.Unknown) // which it is, though nothing can say so
		n.thaw()
		h.Await("plug", "on=false", devices.Reported)
		h.Set("plug on=true", devices.Verified)
		n.truly("bolt 1.00")

		n.Stop(os.Kill)
		h.Set("lamp on=true", devices.Unknown)
		n.start()
		h.Await("plug", "on=false", devices.Reported)
		h.Set("plug on=true", devices.Verified)
		n.truly("plug 1.00", "lamp 0.00")
	})
}

func TestTheValveShutsWithoutTheGateway(t *testing.T) {
	withGarden(t, sealed, func(n *node, h *peer.House) {
		h.Says("doctor", "its own timer shuts it", "assumed_state")
		h.Set("tap open=true --for 3s", devices.Verified)
		h.Stop(os.Kill)
		n.truly("tap 1.00")
		n.awaitTruth("tap", "0.00")

		h.Up()
		h.Set("tap open=false", devices.Verified)
		h.Set("tap open=true", devices.Verified)
		h.Stop(os.Kill)
		h.Says("stop-outputs", "tap")
		n.truly("tap 0.00")

		h.Up()
		h.Set("tap open=false", devices.Verified)
		h.Set("tap open=true", devices.Verified)
		h.Stop(os.Kill)
		checkKeyIsKept(t, h)
		h.Rewrite("devices: []")
		h.Up()
		n.awaitTruth("tap", "0.00")
	})
}

func checkKeyIsKept(t *testing.T, h *peer.House) {
	if strings.Contains(h.Output(), key) {
		t.Error("the log has the key")
	}
	data := os.DirFS(filepath.Join(filepath.Dir(h.Config), "data"))
	peer.Must(t, fs.WalkDir(data, ".", func(name string, _ fs.DirEntry, err error) error {
		content, _ := fs.ReadFile(data, name) // a directory has none
		if strings.Contains(string(content), key) && name != "keys.json" && name != "outputs.json" {
			t.Errorf("%s has the key", name)
		}
		return err
	}))
}

func TestEachMistakeIsNamed(t *testing.T) {
	n := install(t)
	if !peer.Isolated(t) {
		return
	}
	n.start()
	n.startFront()
	h := peer.NewHouse(t, `devices:
  - {id: good, kind: switch, driver: {`+plainly+`, entity: Plug}}
  - {id: typo, kind: sensor, driver: {`+plainly+`, entity: Soyl}}
  - {id: wrong, kind: switch, driver: {`+strings.Replace(sealed, "AAEC", "BBEC", 1)+`, entity: Plug}}
  - {id: keyless, kind: switch, driver: {type: esphome, host: "`+sealedHost+`", entity: Plug}}
  - {id: needless, kind: switch, driver: {`+plainly+`, key: "`+key+`", entity: Radio}}
  - {id: gone, kind: switch, driver: {type: esphome, host: "127.0.0.1:6055", entity: Plug}}
`)
	causes := map[string]string{
		"typo": `no entity named "Soyl"`, "wrong": "refused the encryption key", "keyless": "needs the key", "needless": "is not encrypted", "gone": "connection refused",
	}
	report := h.Says("doctor", "it reads on=false")
	h.Up()
	for id, cause := range causes {
		if problem := h.Read(id).Problem; !strings.Contains(problem, cause) || !strings.Contains(report, cause) {
			t.Errorf("%s: the gateway says %q, and the doctor:\n%s", id, problem, report)
		}
	}
	h.Set("good on=true", devices.Verified)
	h.Stop(syscall.SIGTERM)

	for range 4 {
		conn, err := net.Dial("tcp", plainHost)
		peer.Must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
	}
	h.Says("doctor", "max_connections")
}
