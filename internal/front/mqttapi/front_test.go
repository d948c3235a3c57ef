package mqttapi_test

import (
	"fmt"
	"strings"
	"testing"

	"readback/devices"
	"readback/internal/daemon"
	"readback/internal/daemon/daemontest"
	"readback/internal/front/mqttapi"
	"readback/internal/lab/rig/rigtest"
	"readback/internal/store/journal"
	"readback/internal/transport/mqttconn"
	"readback/simulators"
)

const house = `
mqtt: {prefix: home, allow: {also: [feeder, zone]}}
home_assistant: {discovery: true, except: {kind: dispenser}}
routines: [{id: dusk, steps: [{device: lamp, set: {brightness: 10}}]}]
devices:
  - {id: lamp, kind: light, properties: [brightness], driver: {type: tasmota, topic: lamp}}
  - {id: valve, preset: irrigation_zone, driver: {type: tasmota, topic: valve}}
  - {id: zone, preset: irrigation_zone, driver: {type: tasmota, topic: zone}, safety: {rate: 100/1h}}
  - {id: feeder, preset: feeder, driver: {type: tasmota, topic: feeder, counter: 1, pulse: 100ms}}
`

type reply struct{ ID, Error, Outcome string }

func start(t *testing.T) (*daemon.Daemon, *daemontest.Subscriber) {
	t.Parallel()
	d := daemontest.Simulate(t, house)
	s := daemontest.Subscribe(t, mqttconn.Options{URL: d.BrokerURL}, "#")
	s.Await("home/status", "online")
	s.Await("home/devices/lamp/availability", "online")
	return d, s
}

func truth(d *daemon.Daemon, id string) string {
	body, _ := d.House.Body(id)
	return body.Truth().String()
}

func TestAWriteGivesAReceiptAnEventAndRetainedState(t *testing.T) {
	d, s := start(t)
	s.Say("home/devices/lamp/set", `{"set": {"brightness": 40}}`)
	receipt := daemontest.Next[devices.Receipt](s, "home/writes/lamp")
	event := daemontest.Next[devices.Event](s, "home/events/lamp")
	if receipt.Outcome != devices.Verified || event.Write != receipt.ID || event.Seq != 1 || truth(d, "lamp") != "brightness=40 on=true" {
		t.Errorf("%+v\n%+v", receipt, event)
	}
	late := daemontest.Subscribe(t, mqttconn.Options{URL: d.BrokerURL}, "home/#")
	if state := daemontest.Next[mqttapi.State](late, "home/devices/lamp/state"); state.State.String() != "brightness=40 on=true" {
		t.Errorf("retained: %+v", state)
	}
	if tools := string(late.Next("home/tools").Payload); !strings.Contains(tools, `"brightness":{"type":"number","x-unit":"%","minimum":0,"maximum":100}`) {
		t.Errorf("tools: %s", tools)
	}
	late.Say("home/devices/lamp/get", "")
	if late.Next("home/devices/lamp/state").Retained {
		t.Error("get published nothing new")
	}
}

func TestMQTTMayStopButNotStartUnlessAllowed(t *testing.T) {
	d, s := start(t)
	s.Say("home/devices/valve/set", `{"set": {"open": true}}`)
	if r := daemontest.Next[devices.Receipt](s, "home/writes/valve"); r.Rule != "rights" || truth(d, "valve") != "open=false" {
		t.Errorf("%+v", r)
	}
	s.Say("home/devices/valve/set", `{"set": {"open": false}}`)
	if r := daemontest.Next[devices.Receipt](s, "home/writes/valve"); r.Outcome != devices.Verified {
		t.Errorf("%+v", r)
	}
	s.Say("home/estop", "now")
	if alert := daemontest.Next[devices.Alert](s, "home/alerts"); alert.Kind != devices.AlertEStop {
		t.Errorf("%+v", alert)
	}
}

func TestExpiredDuplicateAndMalformedRequestsMoveNothing(t *testing.T) {
	d, s := start(t)
	for payload, want := range map[string]string{
		`{"id": "a", "action": "dispense", "expires": "2001-01-01T00:00:00Z"}`: "expired",
		`{"id": "a", "action": "dispense", "portion": 2}`:                      "unknown field",
		`ON`: "JSON object",
	} {
		s.Say("home/devices/feeder/set", payload)
		if r := daemontest.Next[reply](s, "home/replies"); !strings.Contains(r.Error, want) {
			t.Errorf("%s: %+v", payload, r)
		}
	}
	for range 2 {
		s.Say("home/devices/feeder/set", `{"id": 7, "action": "dispense"}`)
		s.Say("home/ask", `{"id": "q", "text": "turn on the lamp"}`)
	}
	daemontest.Next[devices.Receipt](s, "home/writes/feeder")
	if r := daemontest.Next[reply](s, "home/replies"); r.ID != "q" || r.Outcome != "done" {
		t.Errorf("%+v", r)
	}
	writes, _ := d.Hub.Writes(t.Context(), devices.Caller{}, "", journal.Filter{By: "mqtt", Limit: 10})
	if len(writes) != 2 || truth(d, "feeder") != "dispensed=1" {
		t.Errorf("%s after %+v", truth(d, "feeder"), writes)
	}
}

func TestARoutineRunsByName(t *testing.T) {
	d, s := start(t)
	s.Say("home/routines/dusk/run", `{"id": "r"}`)
	if r := daemontest.Next[reply](s, "home/replies"); r.ID != "r" || r.Outcome != "done" || truth(d, "lamp") != "brightness=10 on=true" {
		t.Errorf("%+v", r)
	}
}

func TestTheLastRequestOfABurstStands(t *testing.T) {
	d, s := start(t)
	for i := 1; i <= 20; i++ {
		s.Say("home/devices/lamp/set", fmt.Sprintf(`{"id": "%d", "set": {"brightness": %d}}`, i, i))
	}
	for daemontest.Next[devices.Receipt](s, "home/writes/lamp").Set.String() != "brightness=20" {
	}
	s.Say("home/devices/zone/set", `{"id": "open", "set": {"open": true}}`)
	s.Say("home/devices/zone/set", `{"id": "shut", "set": {"open": false}}`)
	for stops := 0; stops < 1 || truth(d, "zone") != "open=false"; {
		if r := daemontest.Next[devices.Receipt](s, "home/writes/zone"); r.Set.String() == "open=false" {
			stops++
		}
	}
	if truth(d, "lamp") != "brightness=20 on=true" {
		t.Error(truth(d, "lamp"))
	}
}

func TestHomeAssistantIsToldAgainAtItsBirthAndOfRemovals(t *testing.T) {
	d, s := start(t)
	const topic = "homeassistant/valve/home/valve/config"
	if entity := string(s.Next(topic).Payload); !strings.Contains(entity, `"optimistic":false`) {
		t.Error(entity)
	}
	s.Say("home/homeassistant/lamp/set", `{"state": "ON", "brightness": 30}`)
	s.Await("home/homeassistant/lamp/state", `{"state":"ON","brightness":30,"color_mode":"brightness"}`)
	s.Say("homeassistant/status", "online")
	s.Next(topic)

	smaller := *d.Hub.Config()
	smaller.House.Units = smaller.House.Units[:1]
	if err := d.Hub.Reload(&smaller); err != nil {
		t.Fatal(err)
	}
	s.Await(topic, "")
	s.Await("home/devices/valve/availability", "")
	if len(d.Hub.Engine.Devices(rigtest.Owner)) != 1 {
		t.Error("the reload did not take")
	}
}

func TestAStopGetsThroughRequestsThatWaitForADeadDevice(t *testing.T) {
	d, s := start(t)
	lamp, _ := d.House.Body("lamp")
	lamp.SetFault(simulators.Mute, true)
	for range 70 {
		s.Say("home/devices/lamp/get", "")
		s.Say("home/ask", `{"text": "is the lamp on"}`)
	}
	s.Say("home/ask", `{"id": "stop", "text": "close the valve"}`)
	r := daemontest.Next[reply](s, "home/replies")
	for r.ID != "stop" {
		r = daemontest.Next[reply](s, "home/replies")
	}
	if r.Outcome != "done" {
		t.Errorf("%+v", r)
	}
}
