package tasmota_test

import (
	"testing"
	"time"

	"readback/devices"
	"readback/drivers/drivertest"
	"readback/drivers/tasmota"
	"readback/internal/config"
	"readback/internal/lab/membroker"
	"readback/internal/lab/rig/rigtest"
	"readback/reconcile"
	"readback/simulators"
	"readback/simulators/tasmotasim"
)

func TestContractUnderOtherFirmwareSettings(t *testing.T) {
	for name, settings := range map[string]tasmotasim.Settings{
		"SetOption4": {SetOptions: []int{4}}, "SetOption17": {SetOptions: []int{17}}, "SetOption20": {SetOptions: []int{20}},
		"SetOption26": {SetOptions: []int{26}}, "SetOption90": {SetOptions: []int{90}}, "no rules": {NoRules: true},
		"all at once": {SetOptions: []int{4, 17, 20, 26, 90}, NoRules: true},
	} {
		t.Run(name, func(t *testing.T) {
			drivertest.Run(t, func(t *testing.T) drivertest.Subject {
				unit := parseUnit(t, `kind: light, properties: [brightness, color_temp, color], driver: {type: tasmota, topic: a}`)
				bus, body := membroker.New(), simulators.NewBody(unit.Device, nil)
				settings.Topic = "a"
				t.Cleanup(bus.Close)
				t.Cleanup(body.Close)
				t.Cleanup(tasmotasim.Start(settings, body, bus).Stop)
				return drivertest.Subject{Device: unit.Device, Body: body, Driver: tasmota.New(tasmota.Config{Topic: "a"}, unit.Device, bus)}
			})
		})
	}
}

func parseUnit(t *testing.T, device string) reconcile.Unit {
	cfg, err := config.Parse("gateway.yaml", []byte("devices: [{id: a, "+device+"}]"), config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return cfg.House.Units[0]
}

func TestSeveralRelaysOnOneTopic(t *testing.T) {
	for _, fence := range []string{"true", "false"} {
		rigtest.Run(t, `devices:
  - {id: one, preset: irrigation_zone, driver: {type: tasmota, topic: a, fence: `+fence+`}}
  - {id: two, preset: irrigation_zone, driver: {type: tasmota, topic: a, relay: 2, fence: `+fence+`}}
  - {id: ten, kind: switch, driver: {type: tasmota, topic: a, relay: 10, fence: `+fence+`}}
  - {id: meter, kind: sensor, class: power, driver: {type: tasmota, topic: a, fence: `+fence+`}}`, func(t *testing.T, h *rigtest.House) {
			h.Write("two open=true for=1m", devices.Verified)
			h.Write("ten on=true", devices.Verified)
			h.Truly("one open=false")
			h.Body("one").SetFault(simulators.Stuck, true)
			h.Write("one open=true for=5m", devices.Failed) // though its neighbours say ON
			h.Must(h.Kill())
			h.Pass(61 * time.Second)
			h.Truly("two open=false")
			h.Truly("ten on=true")
		})
	}
}
