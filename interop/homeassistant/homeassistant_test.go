//go:build interop

// Package homeassistant has a real Home Assistant discover and switch the built gateway's devices.
package homeassistant

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"readback/devices"
	"readback/internal/daemon/daemontest"
	"readback/interop/peer"
	"readback/simulators"
)

const house = `home_assistant: {discovery: true, except: {devices: hidden}}
devices:
  - {id: lamp, kind: light, properties: [brightness, color_temp, color], driver: {type: tasmota, topic: lamp}}
  - {id: tap, preset: irrigation_zone, driver: {type: tasmota, topic: tap}}
  - {id: blinds, kind: cover, class: blind, driver: {type: tasmota, topic: blinds}}
  - {id: door, kind: lock, driver: {type: tasmota, topic: door}}
  - {id: garage, preset: garage_door, driver: {type: tasmota, topic: garage, closed_switch: 1, open_switch: 2}}
  - {id: ceiling, kind: fan, properties: [speed], driver: {type: tasmota, topic: ceiling}}
  - {id: plug, kind: switch, driver: {type: tasmota, topic: plug}}
  - {id: feeder, preset: feeder, driver: {type: tasmota, topic: feeder, counter: 1}}
  - {id: leak, kind: sensor, class: leak, driver: {type: tasmota, topic: leak, sensor: Switch1}}
  - {id: meter, kind: sensor, class: power, driver: {type: tasmota, topic: meter}}
  - {id: hidden, kind: light, driver: {type: virtual}}
`

func TestHomeAssistantShowsOnlyVerifiedState(t *testing.T) {
	python, m := peer.HomeAssistant(t), peer.NewMosquitto(t, false)
	if !peer.Isolated(t) {
		return
	}
	m.Start()
	s := peer.NewSite(t, m, "readback", house)
	s.Up()
	receipts := daemontest.Subscribe(t, s.Broker, "readback/writes/+")

	cmd := exec.Command(python, "run_core.py", peer.HomeAssistantConfig(t, m, ""))
	input, err := cmd.StdinPipe()
	peer.Must(t, err)
	core := peer.Start(t, cmd)
	shown := func(entity string) string {
		output := core.Output()
		line, _, _ := strings.Cut(output[strings.LastIndex(output, "STATE "+entity+" ")+1:], "\n")
		return strings.TrimSuffix(strings.TrimPrefix(line, "TATE "+entity+" "), " None")
	}
	await := func(entity, state string) {
		t.Helper()
		peer.Eventually(t, entity+" to show "+state, func() bool { return shown(entity) == state })
	}
	call := func(service, entity, data string, want devices.Outcome) {
		t.Helper()
		domain, id, _ := strings.Cut(entity, ".")
		_, _ = fmt.Fprintf(input, "%s.%s {\"entity_id\": %q%s}\n", domain, service, entity, data)
		if r := daemontest.Next[devices.Receipt](receipts, "readback/writes/"+id); r.Outcome != want {
			t.Fatalf("%s %s: %+v", service, entity, r)
		}
	}

	await("binary_sensor.leak", "off")
	await("sensor.meter", "0")
	for _, c := range []struct{ entity, before, service, data, truth, after string }{
		{"light.lamp", "off", "turn_on", `, "brightness_pct": 40, "color_temp_kelvin": 4000`, "brightness=40 color=#ffffff color_temp=4000 on=true", "on 102"},
		{"valve.tap", "closed", "open_valve", "", "open=true", "open"},
		{"cover.blinds", "closed", "set_cover_position", `, "position": 20`, "position=20", "open"},
		{"cover.garage", "closed", "open_cover", "", "position=100", "open"},
		{"lock.door", "locked", "unlock", "", "locked=false", "unlocked"},
		{"fan.ceiling", "off", "set_percentage", `, "percentage": 50`, "on=true speed=50", "on"},
		{"fan.ceiling", "on", "turn_off", "", "on=false speed=50", "off"},
		{"switch.plug", "off", "turn_on", "", "on=true", "on"},
	} {
		await(c.entity, c.before)
		call(c.service, c.entity, c.data, devices.Verified)
		_, id, _ := strings.Cut(c.entity, ".")
		s.AwaitTruth(id, c.truth)
		await(c.entity, c.after)
	}
	call("press", "button.feeder", "", devices.Verified)

	s.Body("door").SetFault(simulators.Reverts, true)
	call("lock", "lock.door", "", devices.Failed)
	s.Body("tap").SetFault(simulators.Stuck, true)
	call("close_valve", "valve.tap", "", devices.Failed)
	if output := core.Output(); strings.Count(output, "lock.door locked") != 1 || shown("valve.tap") != "open" || strings.Contains(output, "hidden") {
		t.Errorf("Home Assistant showed what did not happen:\n%s", output)
	}
	s.Stop(os.Kill)
	await("light.lamp", "unavailable")
}
