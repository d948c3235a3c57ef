package hapbridge

import (
	"slices"

	"github.com/brutella/hap/characteristic"
	"github.com/brutella/hap/service"

	"readback/devices"
)

// hvacModes are in the order of HomeKit's numbers.
var hvacModes = []string{devices.HVACOff, devices.HVACHeat, devices.HVACCool, devices.HVACAuto}

// thermostat offers more than its envelope admits, since a target that was set at the device must be shown as it is.
func (t *tile) thermostat() {
	t.addService(service.TypeThermostat)
	spec, _ := t.device.Spec(devices.Target)
	target := characteristic.NewTargetTemperature()
	target.SetMinValue(spec.Min)
	target.SetMaxValue(spec.Max)
	target.SetStepValue(spec.Step)
	t.bind(target.C, devices.Target)

	room := characteristic.NewCurrentTemperature()
	room.SetMinValue(-50)
	t.show(room.C, func() float64 { return t.number(devices.Temperature) }).needs = devices.Temperature
	t.hvacMode()
	t.show(characteristic.NewCurrentHeatingCoolingState().C, t.hvacState)
	units := characteristic.NewTemperatureDisplayUnits()
	units.Permissions = []string{characteristic.PermissionRead, characteristic.PermissionEvents}
	t.show(units.C, func() float64 { return 0 }).needsEvidence = false
}

func (t *tile) hvacMode() {
	mode := characteristic.NewTargetHeatingCoolingState()
	spec, has := t.device.Spec(devices.HVACMode)
	if !has {
		mode.ValidVals = []int{characteristic.TargetHeatingCoolingStateHeat}
		t.show(mode.C, func() float64 { return float64(characteristic.TargetHeatingCoolingStateHeat) })
		return
	}
	for _, choice := range spec.Choices {
		mode.ValidVals = append(mode.ValidVals, slices.Index(hvacModes, choice))
	}
	p := t.show(mode.C, func() float64 { return float64(slices.Index(hvacModes, t.shown[devices.HVACMode].String())) })
	p.needs = devices.HVACMode
	p.write = func(tap *tap, n float64) { tap.request.Set[devices.HVACMode] = devices.Text(hvacModes[int(n)]) }
}

// hvacState is what the thermostat calls for. The gateway has no evidence that anything heats or cools.
func (t *tile) hvacState() float64 {
	mode, room := t.shown[devices.HVACMode].String(), t.shown[devices.Temperature]
	gap := t.number(devices.Target) - room.Number()
	switch {
	case room.IsZero() || mode == devices.HVACOff:
	case gap > 0 && mode != devices.HVACCool:
		return float64(characteristic.CurrentHeatingCoolingStateHeat)
	case gap < 0 && mode == devices.HVACCool:
		return float64(characteristic.CurrentHeatingCoolingStateCool)
	}
	return float64(characteristic.CurrentHeatingCoolingStateOff)
}
