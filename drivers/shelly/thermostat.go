package shelly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/drivers/internal/talk"
)

// bluTRV is the component of a radiator valve behind a BLU Gateway, whose ids begin at firstBluID.
const bluTRV, firstBluID = "blutrv", 200

func (c Config) withThermostatDefaults(model string) Config {
	if c.Component == "" && (strings.HasPrefix(model, "blugw") || c.Channel >= firstBluID) {
		c.Component = bluTRV
	}
	if c.Component = cmp.Or(c.Component, "thermostat"); c.Component == bluTRV {
		c.Channel = cmp.Or(c.Channel, firstBluID)
	}
	return c
}

func (c Config) describeThermostat(d *devices.Device) error {
	isValve := c.Gen == 1 || c.Component == bluTRV
	switch {
	case c.Component != "thermostat" && (c.Component != bluTRV || c.Gen == 1):
		return fmt.Errorf("the component of a thermostat must be thermostat or blutrv, not %.40q", c.Component)
	case c.Invert || c.Sleepy:
		return errors.New("a thermostat takes neither invert nor sleepy")
	case isValve && (d.Has(devices.HVACMode) || c.Cooling):
		return errors.New("a Shelly radiator valve only heats, and has no mode; turn it down by its target")
	case c.Gen == 1:
		talk.LimitTarget(d, 4, 31)
		d.Traits.Timeout, d.Traits.ReadTimeout, d.Traits.LateWindow, d.Traits.Poll = 30*time.Second, 12*time.Second, time.Minute, 15*time.Minute
	case isValve: // the maker allows a minute for each call over Bluetooth, and expects ten seconds
		talk.LimitTarget(d, 4, 30)
		d.Traits.Timeout, d.Traits.ReadTimeout, d.Traits.LateWindow, d.Traits.Poll = 90*time.Second, 30*time.Second, 2*time.Minute, 15*time.Minute
	default:
		talk.LimitTarget(d, 5, 35)
		_ = d.Add(devices.HVACMode) // it is of its kind
		talk.LimitModes(d, devices.HVACOff, c.workingMode())
	}
	return d.Add(devices.Temperature)
}

func (c Config) workingMode() string {
	if c.Cooling {
		return devices.HVACCool
	}
	return devices.HVACHeat
}

// thermostatConfig is the part of a thermostat's config that a write changes.
type thermostatConfig struct {
	Enable *bool    `json:"enable,omitempty"`
	Target *float64 `json:"target_C,omitempty"`
}

func (d *gen2) setThermostat(ctx context.Context, set devices.State) error {
	var change thermostatConfig
	if target := set[devices.Target]; !target.IsZero() {
		change.Target = new(target.Number())
	}
	if mode := set[devices.HVACMode]; !mode.IsZero() {
		change.Enable = new(mode.String() != devices.HVACOff)
	}
	switch {
	case change == thermostatConfig{}:
		return nil
	case d.cfg.Component == bluTRV:
		return d.send(ctx, "BluTrv.Call", params{ID: d.cfg.Channel, Method: "TRV.SetTarget", Inner: &params{Target: change.Target}})
	}
	return d.send(ctx, "Thermostat.SetConfig", params{ID: d.cfg.Channel, Config: &change})
}

func (d *gen2) decodeThermostat(status talk.Object, state devices.State) {
	if target, ok := status.Number("target_C"); ok {
		state[devices.Target] = devices.Number(target)
	}
	if temperature, ok := status.Number("current_C"); ok {
		state[devices.Temperature] = devices.Number(temperature)
	}
	enabled, told := talk.Field[bool](status, "enable")
	switch {
	case !told || !d.device.Has(devices.HVACMode):
	case enabled:
		state[devices.HVACMode] = devices.Text(d.cfg.workingMode())
	default:
		state[devices.HVACMode] = devices.Text(devices.HVACOff)
	}
}

// listenTRV follows a Gen1 valve. Its short status comes unasked, so it only makes the gateway ask.
func (d *gen1) listenTRV() {
	d.listen(d.cfg.Topic+"/info", func(payload string) devices.State {
		info, _ := talk.Parse([]byte(payload))
		if percent, ok := info.Between("bat.value", 0, 100); ok {
			d.listener.Report(devices.Observation{Battery: &percent})
		}
		status, _ := talk.Field[talk.Object](info, fmt.Sprint("thermostats.", d.cfg.Channel))
		return d.decodeTRV(status)
	})
	d.listener.Listen(d.bus, d.cfg.Topic+"/status", func(m drivers.Message) bool {
		status, ok := talk.Parse(m.Payload)
		d.listener.Report(talk.Hint(talk.Known(d.decodeTRV(status))))
		return ok
	})
}

func (d *gen1) decodeTRV(status talk.Object) devices.State {
	degrees := func(key string) devices.Value {
		n, ok := status.Number(key + ".value")
		if valid, told := talk.Field[bool](status, key+".is_valid"); !ok || (told && !valid) {
			return devices.Value{}
		}
		if status.Text(key+".units") == "F" {
			n = talk.Celsius(n)
		}
		return devices.Number(n)
	}
	if degrees("target_t").IsZero() {
		return nil
	}
	d.fahrenheit.Store(status.Text("target_t.units") == "F")
	return devices.State{devices.Target: degrees("target_t"), devices.Temperature: degrees("tmp")}
}

func (d *gen1) setTRV(ctx context.Context, target devices.Value) error {
	if d.fahrenheit.Load() {
		return fmt.Errorf("%w: the valve is set to °F, and might misread a target; choose °C in its settings", devices.ErrNotSent)
	}
	d.asker.Commanded()
	return d.bus.Publish(ctx, d.channel+"/command/target_t", []byte(strconv.FormatFloat(target.Number(), 'f', -1, 64)))
}
