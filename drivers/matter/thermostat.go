package matter

import (
	"errors"
	"fmt"
	"slices"

	"readback/devices"
	mc "readback/internal/transport/matterconn"
)

// systemModes is in the order of Matter's numbers. The sixth is emergency heat.
var systemModes = []string{devices.HVACOff, devices.HVACAuto, "", devices.HVACCool, devices.HVACHeat, devices.HVACHeat}

// The features of a thermostat.
const canHeat, canCool, canAuto = 1, 2, 32

func modeName(n float64) string {
	if n < 0 || int(n) >= len(systemModes) {
		return ""
	}
	return systemModes[int(n)]
}

// setpointOf is where a mode has its one target, if it has just one.
func setpointOf(e endpoint, mode string) (path mc.Path, isOne bool) {
	const cooling, heating = 17, 18
	heats, cools := e.can(mc.Thermostat, canHeat), e.can(mc.Thermostat, canCool)
	if mode == devices.HVACCool || !heats {
		return e.path(mc.Thermostat, cooling), true
	}
	return e.path(mc.Thermostat, heating), mode != devices.HVACAuto || !cools
}

func thermostatCodec(e endpoint) codec {
	local, systemMode := e.path(mc.Thermostat, 0), e.path(mc.Thermostat, 28)
	heating, _ := setpointOf(e, devices.HVACHeat)
	cooling, _ := setpointOf(e, devices.HVACCool)
	return codec{
		paths:    append(e.present(slices.Compact([]mc.Path{local, heating, cooling})...), systemMode),
		writable: []devices.Property{devices.HVACMode},
		decode: func(v mc.Values) (devices.Observation, error) {
			n, err := need(v, systemMode, "mode")
			state, mode := devices.State{}, modeName(n)
			if mode != "" {
				state[devices.HVACMode] = devices.Text(mode)
			}
			setpoint, isOne := setpointOf(e, mode)
			if hundredths, told := v.Number(setpoint); told && isOne {
				state[devices.Target] = devices.Number(hundredths / 100)
			}
			if hundredths, told := v.Number(local); told {
				state[devices.Temperature] = devices.Number(hundredths / 100)
			}
			return devices.Observation{State: state}, err
		},
		encode: func(cmd devices.Command) (commands []mc.Command, _ error) {
			mode := modeName(e.cached(systemMode))
			if wanted := cmd.Set[devices.HVACMode]; !wanted.IsZero() {
				mode = wanted.String()
				feature := map[string]uint32{devices.HVACHeat: canHeat, devices.HVACCool: canCool, devices.HVACAuto: canAuto}[mode]
				if mode != devices.HVACOff && !e.can(mc.Thermostat, feature) {
					return nil, fmt.Errorf("the thermostat has no mode %s", mode)
				}
				commands = append(commands, mc.Command{Path: systemMode, Value: slices.Index(systemModes, mode)})
			}
			target := cmd.Set[devices.Target]
			if target.IsZero() {
				return commands, nil
			}
			setpoint, isOne := setpointOf(e, mode)
			if !isOne {
				return nil, errors.New("in auto this thermostat has two targets; set its mode to heat or cool")
			}
			return append(commands, mc.Command{Path: setpoint, Value: whole(100 * target.Number())}), nil
		},
	}
}
