package matter

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"readback/devices"
	mc "readback/internal/transport/matterconn"
)

// The attributes of Fan Control.
const fanMode, percentSetting, percentCurrent, speedMax, airflow = 0, 2, 3, 4, 11

func fanCodec(e endpoint) codec {
	const canReverse, modeAuto, usualSpeed = 32, 5, 50
	mode, setting, current, direction := e.path(mc.Fan, fanMode), e.path(mc.Fan, percentSetting), e.path(mc.Fan, percentCurrent), e.path(mc.Fan, airflow)
	isOn := e.path(mc.OnOff, 0)
	return codec{
		paths:    append(e.present(direction, isOn), mode, current),
		writable: offered(map[devices.Property]bool{devices.Speed: true, devices.Direction: e.can(mc.Fan, canReverse)}),
		decode: func(v mc.Values) (devices.Observation, error) {
			speed, noSpeed := need(v, current, "speed") // the setting only repeats a command
			chosen, noMode := need(v, mode, "mode")
			powered, noPower := 1.0, error(nil)
			if e.has(mc.OnOff) {
				powered, noPower = need(v, isOn, "state")
			}
			state := devices.State{devices.On: devices.Bool(powered != 0 && (speed > 0 || chosen >= modeAuto)), devices.Speed: share(speed, 100)}
			if way, told := v.Number(direction); told {
				state[devices.Direction] = devices.Text(map[bool]string{false: devices.Forward, true: devices.Reverse}[way == 1])
			}
			return devices.Observation{State: state}, cmp.Or(noSpeed, noMode, noPower)
		},
		encode: func(cmd devices.Command) (commands []mc.Command, _ error) {
			on := cmd.Set[devices.On].Bool()
			switch {
			case !on && e.has(mc.OnOff):
				return []mc.Command{e.command(mc.OnOff, "Off", nil)}, nil
			case !on:
				return []mc.Command{{Path: setting}}, nil
			}
			if way := cmd.Set[devices.Direction]; !way.IsZero() {
				commands = append(commands, mc.Command{Path: direction, Value: whole(devices.Bool(way.String() == devices.Reverse).Number())})
			}
			if speed := cmd.Set[devices.Speed].Number(); speed == 0 && e.cached(mode) >= modeAuto {
				commands = append(commands, mc.Command{Path: mode, Value: whole(e.cached(mode))})
			} else {
				commands = append(commands, mc.Command{Path: setting, Value: whole(cmp.Or(speed, e.cached(setting), usualSpeed))})
			}
			if e.has(mc.OnOff) {
				commands = append(commands, e.command(mc.OnOff, "On", nil))
			}
			return commands, nil
		},
	}
}

// sameStep reports whether a fan with a few speeds shows the one that it takes for a setting, which is the next above.
func sameStep(e endpoint, asked, shown float64) bool {
	steps := e.cached(e.path(mc.Fan, speedMax))
	return steps > 0 && math.Abs(math.Ceil(asked*steps/100)*100/steps-shown) < 1
}

// The attributes of Valve Configuration and Control.
const remainingDuration, valveState, valveLevel, valveFault = 3, 4, 6, 9

// The states of a valve.
const valveShut, valveOpen, valveMoving = 0, 1, 2

var valveFaults = []string{"a fault", "a blockage", "a leak", "no valve connected", "a short circuit", "too much current"}

func valveCodec(e endpoint) codec {
	const canLevel = 2
	power, state, level, fault := e.device.Kind.Power(), e.path(mc.Valve, valveState), e.path(mc.Valve, valveLevel), e.path(mc.Valve, valveFault)
	return codec{
		paths:    append(e.present(level, fault, e.path(mc.Valve, remainingDuration)), state),
		writable: offered(map[devices.Property]bool{devices.Position: e.can(mc.Valve, canLevel)}),
		decode: func(v mc.Values) (devices.Observation, error) {
			is, err := need(v, state, "state")
			if err == nil && is != valveShut && is != valveOpen && is != valveMoving {
				err = errors.New("the valve is in a state that has no name")
			}
			bits, _ := v.Number(fault)
			position := percent(v, level, 100)
			if is == valveShut && position.IsZero() && e.can(mc.Valve, canLevel) {
				position = devices.Number(0)
			}
			open := is != valveShut || position.Number() > 0
			return devices.Observation{State: devices.State{power: devices.Bool(open), devices.Position: position}, Moving: is == valveMoving},
				cmp.Or(faultsOf(int(bits)), err)
		},
		encode: func(cmd devices.Command) ([]mc.Command, error) {
			if !cmd.Set[power].Bool() {
				return []mc.Command{e.command(mc.Valve, "Close", nil)}, nil
			}
			fields := mc.Fields{} // what is left out takes the owner's default
			if cmd.Timer > 0 {
				fields["openDuration"] = timerSeconds(cmd.Timer)
			}
			if at := cmd.Set[devices.Position]; !at.IsZero() {
				fields["targetLevel"] = whole(at.Number())
			}
			return []mc.Command{e.command(mc.Valve, "Open", fields)}, nil
		},
	}
}

func timerSeconds(timer time.Duration) int {
	return int(min(math.Ceil(timer.Seconds()), math.MaxInt32))
}

// faultsOf is an error, since a valve that leaks or is blocked is not where its state says.
func faultsOf(bits int) error {
	var names []string
	for i, name := range valveFaults {
		if bits&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("the valve reports %s", strings.Join(names, " and "))
}

// coverCodec turns the positions round: Matter counts hundredths of a percent, and its zero is open.
func coverCodec(e endpoint) codec {
	const shut, knowsLift, knowsTilt = 10_000, 4, 16
	motion, lift, tilt := e.path(mc.Covering, 10), e.path(mc.Covering, 14), e.path(mc.Covering, 15)
	towardsShut := func(open devices.Value) int { return shut - whole(100*open.Number()) }
	return codec{
		paths:    append(e.present(lift, tilt), motion),
		writable: offered(map[devices.Property]bool{devices.Tilt: e.can(mc.Covering, knowsTilt)}),
		decode: func(v mc.Values) (devices.Observation, error) {
			if !e.can(mc.Covering, knowsLift) {
				return devices.Observation{}, errors.New("the cover cannot tell its position; write echo: true in its driver section")
			}
			lowered, noPosition := need(v, lift, "position")
			moving, noMotion := need(v, motion, "motion")
			state := devices.State{devices.Position: share(shut-lowered, shut)}
			if turned, told := v.Number(tilt); told {
				state[devices.Tilt] = share(shut-turned, shut)
			}
			return devices.Observation{State: state, Moving: moving != 0}, cmp.Or(noPosition, noMotion)
		},
		encode: func(cmd devices.Command) (commands []mc.Command, _ error) {
			switch to := cmd.Set[devices.Position]; {
			case cmd.Action == devices.Stop:
				return []mc.Command{e.command(mc.Covering, "StopMotion", nil)}, nil
			case to.IsZero():
			case e.can(mc.Covering, knowsLift): // unlike the two below, it leaves the slats alone
				commands = append(commands, e.command(mc.Covering, "GoToLiftPercentage", mc.Fields{"liftPercent100thsValue": towardsShut(to)}))
			case to.Number() == 100:
				commands = append(commands, e.command(mc.Covering, "UpOrOpen", nil))
			case to.Number() == 0:
				commands = append(commands, e.command(mc.Covering, "DownOrClose", nil))
			default:
				return nil, errors.New("the cover only opens and closes, so its position is 0 or 100")
			}
			if to := cmd.Set[devices.Tilt]; !to.IsZero() {
				commands = append(commands, e.command(mc.Covering, "GoToTiltPercentage", mc.Fields{"tiltPercent100thsValue": towardsShut(to)}))
			}
			return commands, nil
		},
	}
}

// lockCodec takes a bolt that is not fully locked as moving. The driver knows for how long that can be so.
func lockCodec(e endpoint) codec {
	const notFullyLocked, locked, unlatched = 0, 1, 3
	state := e.path(mc.DoorLock, 0)
	return codec{
		paths: []mc.Path{state},
		decode: func(v mc.Values) (devices.Observation, error) {
			is, err := need(v, state, "state")
			if err == nil && (is < notFullyLocked || is > unlatched) {
				err = errors.New("the lock is in a state that has no name")
			}
			return devices.Observation{State: devices.State{devices.Locked: devices.Bool(is == locked)}, Moving: is == notFullyLocked}, err
		},
		encode: func(cmd devices.Command) ([]mc.Command, error) {
			turn := e.command(mc.DoorLock, map[bool]string{true: "LockDoor", false: "UnlockDoor"}[cmd.Set[devices.Locked].Bool()], nil)
			turn.Timed = true
			return []mc.Command{turn}, nil
		},
	}
}
