package agent_test

import (
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/lab/rig/rigtest"
)

const heatedHouse = `
devices:
  - id: stat
    name: Thermostat
    kind: thermostat
    area: Hall
    driver: {type: virtual, state: {target: 20, mode: heat, temperature: 18.5}}
    safety: {range: {target: [10, 25]}}
  - {id: lamp, name: Lamp, kind: light, area: Hall, driver: {type: virtual, state: {on: true}}}
  - {id: blind, name: Blind, kind: cover, class: blind, area: Hall, driver: {type: virtual, state: {position: 100, tilt: 0}}}
  - {id: away, name: Away, kind: switch, driver: {type: virtual, keep: true, state: {on: true}}}
  - {id: bell, name: Hall button, kind: button, area: Hall, driver: {type: virtual}}
`

// reads asks a virtual device itself.
func (c *talk) reads(id string, name devices.Property, want devices.Value) {
	c.T.Helper()
	status, err := c.Hub.Engine.Read(c.T.Context(), rigtest.Owner, id)
	c.Must(err)
	if got := status.State[name]; got != want {
		c.T.Errorf("%s has %s=%s, want %s", id, name, got, want)
	}
}

func TestEachPropertyOfAThermostatAnswersForItself(t *testing.T) {
	converse(t, heatedHouse, func(c *talk) {
		c.says("heating to 21", agent.Done, "Thermostat is set to 21 °C.")
		c.says("how warm is it?", agent.Answered, "Thermostat is reading 18.5 °C.")
		c.says("is it warmer than 20 degrees?", agent.Answered, "No. Thermostat is reading 18.5 °C.")
		c.says("is the heating set to 21?", agent.Answered, "Yes. Thermostat is set to 21 °C.")
		c.says("is the heating on?", agent.Answered, "Yes. Thermostat is in heating mode.")
		c.says("is the AC on?", agent.Answered, "No. Thermostat is in heating mode.")
		c.says("turn off the AC", agent.Answered, "Thermostat is in heating mode")
		c.says("turn the heating down to 23", agent.Answered, "Thermostat is in heating mode, set to 21 °C")
		c.reads("stat", devices.HVACMode, devices.Text(devices.HVACHeat))
		c.says("turn off the heating", agent.Done, "Thermostat is off.")
		c.says("I'm cold", agent.Done, "Thermostat is set to 22 °C, but switched off.")
		c.says("undo", agent.Done, "Thermostat is set to 21 °C")
		c.says("undo", agent.Done, "Thermostat is in heating mode.")
		c.says("温度调高两度", agent.Done, "Thermostat设定为23度。")
		c.reads("stat", devices.Target, devices.Number(23))
	})
}

func TestABoostSaysWhatComesBack(t *testing.T) {
	converse(t, heatedHouse, func(c *talk) {
		c.says("boost the heating for an hour", agent.Done, "Thermostat is set to 22 °C for 1 hour, and goes back to 20 °C at ")
		c.says("24 degrees for two hours", agent.Done, "Thermostat is set to 24 °C for 2 hours, and goes back to 20 °C at ")
		c.Pass(121 * time.Minute)
		c.reads("stat", devices.Target, devices.Number(20))
		c.says("set the heating to 17 degrees in an hour", agent.Scheduled, "Scheduled for ")
		c.Pass(61 * time.Minute)
		c.reads("stat", devices.Target, devices.Number(17))
	})
}

func TestAHomeInFahrenheit(t *testing.T) {
	converse(t, "home: {temperature_unit: fahrenheit}"+heatedHouse, func(c *talk) {
		c.says("set the thermostat to 70", agent.Done, "Thermostat is set to 70 °F.")
		c.reads("stat", devices.Target, devices.Number(21))
		c.says("is the thermostat set to 70?", agent.Answered, "Yes.")
		c.says("warmer", agent.Done, "Thermostat is set to 72 °F.")
		c.says("turn it down one degree", agent.Done, "Thermostat is set to 71 °F.")
		c.says("is the temperature above 60?", agent.Answered, "Yes. Thermostat is reading 65.3 °F.")
		c.says("is the temperature above 19 celsius?", agent.Answered, "No.")
		c.says("set the thermostat to 21", agent.Declined, `I changed nothing. Say whether "21" is Celsius or Fahrenheit.`)
		c.says("set the thermostat to 40", agent.Declined, "I changed nothing. Say whether")
		c.says("set the thermostat to 20 celsius", agent.Done, "Thermostat is set to 68 °F.")
		c.says("set the thermostat to 85", agent.Failed, "Thermostat must stay between 50 °F and 77 °F.")
	})
}

func TestTheWholeHouseLeavesHeatingFlagsAndButtonsAlone(t *testing.T) {
	converse(t, heatedHouse, func(c *talk) {
		if result := c.says("turn everything off", agent.Done, ""); result.Reply != "Lamp is off." {
			t.Errorf("the reply is %q", result.Reply)
		}
		c.says("is everything off?", agent.Answered, "Yes.")
		c.says("is anything wrong?", agent.Answered, "No. I see nothing wrong.")
		c.says("status of my button", agent.Answered, "Hall button is a button, which has no state. I have no record of a press.")
		c.says("tilt the blind to 50%", agent.Done, "Blind is tilted to 50%.")
		c.says("are the slats closed?", agent.Answered, "No. Blind is tilted to 50%.")
		c.reads("blind", devices.Position, devices.Number(100))
		c.says("emergency stop", agent.Done, "The emergency stop is on.")
		c.reads("stat", devices.HVACMode, devices.Text(devices.HVACHeat))
		c.reads("stat", devices.Target, devices.Number(20))
		c.reads("away", devices.On, devices.Bool(true))
	})
}

const zigbeeHouse = `
devices:
  - {id: radiator, kind: thermostat, area: Bedroom, properties: [target, mode, temperature], driver: {type: zigbee2mqtt, topic: Radiator}}
  - {id: remote, name: Remote, kind: button, area: Bedroom, driver: {type: zigbee2mqtt, topic: Remote}}
  - {id: smoke, name: Smoke sensor, kind: sensor, class: smoke, driver: {type: zigbee2mqtt, topic: Smoke}}
`

func TestAStepBeginsAtTheTargetThatAHandHasSet(t *testing.T) {
	converse(t, zigbeeHouse, func(c *talk) {
		c.says("set the bedroom to 21 degrees", agent.Done, "Radiator is set to 21 °C")
		c.Truly("radiator target=21")
		c.Body("radiator").Press(rigtest.State("target=16"))
		c.Pass(time.Second)
		c.says("make it warmer", agent.Done, "Radiator is set to 17 °C")
		c.Truly("radiator target=17")
	})
}

func TestPressesAndAlarmsAreToldOf(t *testing.T) {
	converse(t, zigbeeHouse, func(c *talk) {
		c.Body("remote").Click(devices.PressSingle)
		c.Pass(time.Minute)
		c.says("status of my button", agent.Answered, "Remote is a button, which has no state. It was last pressed at ")
		c.says("when was the remote last pressed?", agent.Answered, "It was last pressed at ")
		c.says("is anything wrong?", agent.Answered, "No.")
		c.Body("smoke").Press(rigtest.State("value=true"))
		c.Pass(time.Second)
		c.says("is anything wrong?", agent.Answered, "Yes. Alarm: Smoke sensor has sensed smoke.")
	})
}
