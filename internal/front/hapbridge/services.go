package hapbridge

import (
	"math"
	"time"

	"github.com/brutella/hap/characteristic"
	"github.com/brutella/hap/service"

	"readback/devices"
	"readback/internal/transport/hapconn"
	"readback/reconcile"
)

// longestRun bounds the run time of a valve without max_on.
const longestRun = 24 * time.Hour

func bridgeTile(name, serial string) *tile {
	t := newTile(bridgeID, name, "Bridge", serial)
	version := characteristic.NewVersion()
	version.SetValue("1.1.0")
	t.addService(service.TypeProtocolInformation).Primary = false
	t.show(version.C, nil).needsEvidence = false
	return t
}

func deviceTile(unit reconcile.Unit, slot slot) *tile {
	d := unit.Device
	t := newTile(slot.ID, d.Name, string(d.Kind), d.ID)
	t.device = d
	switch {
	case d.Kind == devices.Light:
		t.light()
	case d.Kind == devices.Fan || d.Has(devices.Speed) || d.Has(devices.Direction):
		t.fan()
	case d.Kind == devices.Switch || d.Kind == devices.Motor:
		t.addService(service.TypeSwitch)
		t.bind(characteristic.NewOn().C, devices.On)
	case d.Kind == devices.Valve:
		t.valve(unit.Limits.MaxOn.Limit(), slot.Seconds)
	case d.Kind == devices.Cover:
		t.cover()
	case d.Kind == devices.Lock:
		t.lock()
	case d.Kind == devices.Dispenser:
		t.dispenser(max(int(unit.Limits.Range["portions"][0]), 1))
	case d.Kind == devices.Thermostat:
		t.thermostat()
	case d.Kind == devices.Button:
		t.button()
	default:
		t.sensor()
	}
	t.show(characteristic.NewStatusFault().C, func() float64 { return flag(t.faulty()) }).needsEvidence = false
	return t
}

// bind shows a property as it is, and lets a tap set it.
func (t *tile) bind(c *characteristic.C, name devices.Property) *point {
	p := t.show(c, func() float64 { return t.number(name) })
	spec, _ := t.device.Spec(name)
	p.write = func(tap *tap, n float64) {
		if tap.request.Set[name] = devices.Number(n); spec.Type == devices.TypeBool {
			tap.request.Set[name] = devices.Bool(n != 0)
		}
	}
	return p
}

// bindTarget is bind for a characteristic that has a Current one beside it.
func (t *tile) bindTarget(c *characteristic.C, name devices.Property) {
	t.showsProgress = true
	t.bind(c, name).read = func() float64 { return t.target(name) }
}

func (t *tile) light() {
	t.addService(service.TypeLightbulb)
	t.bind(characteristic.NewOn().C, devices.On)
	if t.device.Has(devices.Brightness) {
		t.bind(characteristic.NewBrightness().C, devices.Brightness)
	}
	if spec, has := t.device.Spec(devices.ColorTemp); has {
		mireds := characteristic.NewColorTemperature()
		if spec.Min > 0 {
			mireds.SetMinValue(int(math.Round(1e6 / spec.Max)))
			mireds.SetMaxValue(int(math.Round(1e6 / spec.Min)))
		}
		t.show(mireds.C, func() float64 { return 1e6 / max(t.number(devices.ColorTemp), 1) }).write = func(tap *tap, n float64) {
			kelvin := math.Round(1e6 / n)
			if spec.Min > 0 {
				kelvin = min(max(kelvin, spec.Min), spec.Max) // only by what rounding has added
			}
			tap.request.Set[devices.ColorTemp] = devices.Number(kelvin)
		}
	}
	if t.device.Has(devices.Color) {
		t.colorPart(characteristic.NewHue().C, func(hue, _ *float64) *float64 { return hue })
		t.colorPart(characteristic.NewSaturation().C, func(_, saturation *float64) *float64 { return saturation })
	}
}

// colorPart ties in hue or saturation, which come apart and make one colour.
func (t *tile) colorPart(c *characteristic.C, part func(hue, saturation *float64) *float64) {
	t.show(c, func() float64 {
		hue, saturation := t.color()
		return *part(&hue, &saturation)
	}).write = func(tap *tap, n float64) {
		if tap.request.Set[devices.Color].IsZero() {
			t.hue, t.saturation = t.color()
		}
		*part(&t.hue, &t.saturation) = n
		tap.request.Set[devices.Color] = hapconn.Color(t.hue, t.saturation)
	}
}

func (t *tile) color() (hue, saturation float64) {
	if t.device.Matches(devices.State{devices.Color: hapconn.Color(t.hue, t.saturation)}, t.shown) {
		return t.hue, t.saturation
	}
	return hapconn.HueAndSaturation(t.shown[devices.Color])
}

func (t *tile) fan() {
	t.addService(service.TypeFanV2)
	t.bind(characteristic.NewActive().C, devices.On)
	if t.device.Has(devices.Speed) {
		t.bind(characteristic.NewRotationSpeed().C, devices.Speed)
	}
	if t.device.Has(devices.Direction) {
		reversed := func() float64 { return flag(t.shown[devices.Direction] == devices.Text(devices.Reverse)) }
		t.show(characteristic.NewRotationDirection().C, reversed).write = func(tap *tap, n float64) {
			tap.request.Set[devices.Direction] = devices.Text([]string{devices.Forward, devices.Reverse}[int(n)])
		}
	}
}

func (t *tile) valve(maxOn time.Duration, chosen *float64) {
	t.addService(service.TypeValve)
	t.bindTarget(characteristic.NewActive().C, devices.Open)
	t.show(characteristic.NewInUse().C, func() float64 { return t.number(devices.Open) })
	t.show(characteristic.NewValveType().C, func() float64 { return flag(t.device.Class == "irrigation") }).needsEvidence = false
	if t.device.Essential {
		return // the main valve must not shut by itself after a tap
	}
	longest := int(longestRun.Seconds())
	if maxOn > 0 {
		longest = int(maxOn.Seconds())
		t.seconds = float64(longest)
	}
	if chosen != nil {
		t.seconds = min(max(*chosen, 0), float64(longest))
	}
	duration, remaining := characteristic.NewSetDuration(), characteristic.NewRemainingDuration()
	duration.SetMaxValue(longest)
	remaining.SetMaxValue(longest)
	p := t.show(duration.C, func() float64 { return t.seconds })
	p.needsEvidence, p.write = false, func(tap *tap, n float64) { tap.seconds = &n }
	t.show(remaining.C, func() float64 {
		if !t.isRunning() || t.status.Until.IsZero() {
			return 0
		}
		return t.status.Until.Sub(t.now).Seconds()
	})
}

func (t *tile) lock() {
	t.addService(service.TypeLockMechanism)
	t.bindTarget(characteristic.NewLockTargetState().C, devices.Locked)
	t.show(characteristic.NewLockCurrentState().C, func() float64 {
		if !t.responds() || !t.status.Evidence.Verifies() {
			return float64(characteristic.LockCurrentStateUnknown)
		}
		return t.number(devices.Locked)
	})
}

// dispenser is a switch that is on while a dose is under way.
func (t *tile) dispenser(portions int) {
	t.addService(service.TypeSwitch)
	t.show(characteristic.NewOn().C, func() float64 { return flag(t.asked != nil) }).write = func(tap *tap, n float64) {
		if n != 0 {
			tap.request.Action, tap.request.Portions = devices.Dispense, portions
		}
	}
}

func (t *tile) sensor() {
	typ, c := hapconn.SensorTypes(t.device)
	t.addService(typ)
	t.show(c, func() float64 { return t.number(devices.Measured) })
	t.show(characteristic.NewStatusActive().C, func() float64 { return flag(t.responds()) }).needsEvidence = false
	t.show(characteristic.NewStatusLowBattery().C, func() float64 {
		const low = 15 // percent, where the gateway raises its own alert
		return flag(t.status.Battery != nil && *t.status.Battery <= low)
	}).needsEvidence = false
}
