package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"readback/internal/catalog"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
	"readback/simulators/zigbeesim"
)

func problems(t *testing.T, h *rigtest.House) string {
	u, text := h.Options.Config.House.Units[0], ""
	for _, advice := range (&catalog.Env{Bus: h.Bus}).Advise(t.Context(), u.Device, u.Wiring) {
		text += advice.Problem + " -> " + advice.Fix + "\n"
	}
	return text
}

func TestAdvice(t *testing.T) {
	for _, c := range []struct{ device, retained, want string }{
		{`preset: pump, driver: {type: tasmota, topic: a}`, "", "can switch on again by itself, past every safety check -> in its console, enter: Backlog PowerOnState 0"},
		{`preset: pump, driver: {type: tasmota, topic: a, invert: true}`, "", "PowerOnState 1"},
		{`preset: pump, driver: {type: shelly, topic: a}`, "", "can switch on again by itself"},
		{`preset: pump, driver: {type: shelly, topic: a, gen: 1}`, "", "did not say"},
		{`preset: pump, driver: {type: zigbee2mqtt, topic: a}`, "", "power_on_behavior to off"},
		{`preset: pump, driver: {type: zigbee2mqtt, topic: a}`, "", "ten times too long"},
		{`preset: main_shutoff, driver: {type: zigbee2mqtt, topic: a}`, "", ""},
		{`kind: light, driver: {type: tasmota, topic: a}`, "", ""},
		{`kind: cover, driver: {type: zigbee2mqtt, topic: a}`, "", ""},
		{`kind: light, driver: {type: tasmota, topic: a}`, "cmnd/a/POWER", `retained on "cmnd/a/POWER"`},
		{`kind: light, driver: {type: tasmota, topic: a}`, "cmnd/tasmotas/POWER", `retained on "cmnd/tasmotas/POWER"`},
		{`kind: light, driver: {type: zigbee2mqtt, topic: a}`, "zigbee2mqtt/a/set", "retained"},
		{`kind: light, driver: {type: shelly, topic: a}`, "a/rpc", "retained"},
		{`kind: light, driver: {type: shelly, topic: a, gen: 1}`, "shellies/a/relay/0/command", "retained"},
		{`kind: light, driver: {type: mqtt, command_topic: a}`, "a", "retained"},
	} {
		rigtest.RunStopped(t, "devices: [{id: a, "+c.device+"}]", func(t *testing.T, h *rigtest.House) {
			if c.retained != "" {
				h.Must(h.Bus.Send(c.retained, []byte("OFF"), true))
			}
			if got := problems(t, h); !strings.Contains(got, c.want) || (c.want == "") != (got == "") {
				t.Errorf("%s: got %q, want %q", c.device, got, c.want)
			}
			if len(h.Body("a").History()) > 1 {
				t.Errorf("%s: the advice moved it", c.device)
			}
		})
	}
}

func TestLearnTellsTheEvidenceAndTheTimerOfEachZigbeeModel(t *testing.T) {
	for want, settings := range map[string]zigbeesim.Settings{
		"its answer to a Zigbee read|on_time|false":   {},
		"its answer to a Zigbee read|on_time|true":    {NoOnTime: true},
		"its answer to a Zigbee read|countdown|false": {Countdown: true},
		"its own reports||false":                      {Vendor: true, NoEcho: true, NoCache: true},
		"||false":                                     {Vendor: true},
	} {
		rigtest.RunStopped(t, `devices: [{id: a, preset: pump, driver: {type: zigbee2mqtt, topic: a}}]`, func(t *testing.T, h *rigtest.House) {
			h.House.Close()
			u := h.Options.Config.House.Units[0]
			body := simulators.NewBody(u.Device, nil)
			settings.Name = "a"
			defer zigbeesim.NewBridge(zigbeesim.Options{}, h.Bus).Add(settings, body).Stop()
			learnt := (&catalog.Env{Bus: h.Bus}).Learn(t.Context(), u.Device, u.Wiring)
			got := fmt.Sprint(learnt.Evidence, "|", learnt.Timer, "|", learnt.TimerInDoubt)
			if got != want || learnt.Traits.Timer != (learnt.Timer != "") || body.Starts() > 0 {
				t.Errorf("got %q with %+v and %d starts, want %q", got, learnt.Traits, body.Starts(), want)
			}
		})
	}
}
