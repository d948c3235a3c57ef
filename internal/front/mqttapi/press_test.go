package mqttapi_test

import (
	"testing"

	"readback/internal/daemon/daemontest"
	"readback/internal/transport/mqttconn"
)

func TestEachPressReachesHomeAssistantsEventEntity(t *testing.T) {
	t.Parallel()
	d := daemontest.Simulate(t, `
home_assistant: {discovery: true}
devices: [{id: key, kind: button, driver: {type: tasmota, topic: key}}]
`)
	s := daemontest.Subscribe(t, mqttconn.Options{URL: d.BrokerURL}, "#")
	entity := daemontest.Next[struct {
		Topic string `json:"state_topic"`
	}](s, "homeassistant/event/#")
	s.Await("readback/devices/key/availability", "online")
	body, _ := d.House.Body("key")
	for _, press := range [][2]string{{"single", "single"}, {"single", "single"}, {"quad", "other"}} {
		body.Click(press[0])
		want := `{"event_type":"` + press[1] + `","press":"` + press[0] + `"}`
		if got := s.Next(entity.Topic); string(got.Payload) != want || got.Retained {
			t.Fatalf("got %s, want %s", got.Payload, want)
		}
	}
}
