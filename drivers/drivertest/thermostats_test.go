package drivertest_test

import (
	"testing"
	"time"

	"readback/devices"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const (
	onBluTRV  = "type: shelly, topic: shellyblugwg3-0a1b2c"
	onAskable = onMQTT + ", read: {topic: key/get}"
)

func withDevice(t *testing.T, entry, driver string, test func(h *rigtest.House)) {
	t.Run(driver, func(t *testing.T) {
		rigtest.Run(t, "devices: [{id: a, "+entry+", driver: {"+driver+"}}]", func(_ *testing.T, h *rigtest.House) {
			h.Pass(10 * time.Second)
			test(h)
		})
	})
}

func TestEachThermostatTakesAHalfDegreeAndEndsABoost(t *testing.T) {
	for _, driver := range []string{onMQTT, onAskable, onGen1, onGen2, onBluTRV, onHomeKit} {
		withDevice(t, "kind: thermostat", driver, func(h *rigtest.House) {
			h.Write("a target=20.5", devices.Verified)
			h.Truly("a target=20.5")
			h.Write("a target=24 for=10m", devices.Verified)
			h.Truly("a target=24")
			h.Pass(11 * time.Minute)
			h.Truly("a target=20.5")
		})
	}
}

func TestAThermostatThatOnlyAcknowledgesIsNotVerified(t *testing.T) {
	for _, driver := range []string{onMQTT, onMQTT + ", echo: true", onAskable, onGen1, onGen2, onBluTRV, onHomeKit} {
		withDevice(t, "kind: thermostat", driver, func(h *rigtest.House) {
			h.Body("a").SetFault(simulators.Reverts, true)
			r, err := h.Hub.Engine.Write(h.T.Context(), rigtest.Owner, rigtest.Request("a target=22"))
			h.Must(err)
			if r.Outcome == devices.Verified {
				h.T.Fatalf("got %+v", r)
			}
			h.Truly("a target=18")
		})
	}
}

func TestAValveThatAnswersLateIsVerified(t *testing.T) {
	for driver, delay := range map[string]time.Duration{onBluTRV: 12 * time.Second, onGen1: 3 * time.Second} {
		withDevice(t, "kind: thermostat", driver, func(h *rigtest.House) {
			h.Body("a").SetDelay(delay)
			h.Write("a target=22", devices.Verified)
			h.Truly("a target=22")
		})
	}
}

func TestAFahrenheitThermostatIsVerifiedToItsWholeDegree(t *testing.T) {
	withDevice(t, "kind: thermostat, properties: [temperature]", onAskable+", format: fahrenheit", func(h *rigtest.House) {
		for asked, held := range map[string]string{"21": "21.11", "20": "20", "22.22": "22.22", "16.5": "16.67"} {
			h.Write("a target="+asked, devices.Verified)
			h.Truly("a target=" + held)
		}
	})
}

func TestAModeLeavesTheTarget(t *testing.T) {
	for _, driver := range []string{onAskable + ", properties: {mode: {values: {off: 0, heat: 4}}}", onGen2, onHomeKit + ", heat_only: true"} {
		withDevice(t, "kind: thermostat", driver, func(h *rigtest.House) {
			h.Write("a mode=off", devices.Verified)
			h.Truly("a mode=off target=18")
			h.Write("a mode=heat target=21", devices.Verified)
			h.Truly("a mode=heat target=21")
			if _, err := h.Body("a").Device.Target(rigtest.State("mode=cool")); err == nil {
				h.T.Fatal("it offers a mode that it lacks")
			}
		})
	}
}

func TestATiltIsVerifiedAndLeavesThePosition(t *testing.T) {
	for _, driver := range []string{onAskable + ", key: position, path: position", onTasmota, onGen2, onHomeKit} {
		withDevice(t, "kind: cover, properties: [tilt]", driver, func(h *rigtest.House) {
			h.Write("a position=40 tilt=10", devices.Verified)
			h.Write("a tilt=55", devices.Verified)
			h.Pass(time.Minute)
			h.Truly("a position=40 tilt=55")
		})
	}
}
