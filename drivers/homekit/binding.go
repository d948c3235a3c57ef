package homekit

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/brutella/hap/characteristic"
	"github.com/brutella/hap/service"

	"readback/devices"
	"readback/internal/transport/hapconn"
)

// binding is a device as found in its accessory's description.
type binding struct {
	device  devices.Device
	aid     uint64
	service hapconn.Service
	codecs  map[devices.Property]codec
	// watched has, by type, the characteristics that are read and subscribed to.
	watched map[string]hapconn.Characteristic
}

func bind(cfg Config, d devices.Device, accessories []hapconn.Accessory) (*binding, error) {
	i := slices.IndexFunc(accessories, func(a hapconn.Accessory) bool { return a.ID == cfg.aid() })
	if i < 0 {
		return nil, fmt.Errorf("%s has no accessory with aid %d", cfg.Accessory, cfg.aid())
	}
	b := &binding{device: d, aid: cfg.aid(), codecs: map[devices.Property]codec{}, watched: map[string]hapconn.Characteristic{}}
	fitting := slices.DeleteFunc(slices.Clone(accessories[i].Services), func(s hapconn.Service) bool {
		return !fits(d, s) || (cfg.Service != 0 && s.ID != uint64(cfg.Service))
	})
	if len(fitting) != 1 {
		return nil, fmt.Errorf("%d services of the accessory fit this %s; for the config to use, run: gateway homekit pair %s", len(fitting), d.Kind, cfg.Accessory)
	}
	b.service = fitting[0]
	for _, spec := range d.Properties {
		c, err := codecFor(d, spec.Name, b.service)
		if err != nil {
			return nil, err
		}
		b.codecs[spec.Name] = c
		b.watch(b.service, c.current...)
	}
	b.watch(b.service, characteristic.TypePositionState)
	if d.Kind == devices.Button {
		b.watch(b.service, characteristic.TypeProgrammableSwitchEvent)
	}
	if d.Traits.Timer {
		b.watch(b.service, characteristic.TypeRemainingDuration, characteristic.TypeSetDuration, characteristic.TypeActive)
	}
	if d.Kind == devices.Sensor {
		b.watch(b.service, characteristic.TypeStatusFault, characteristic.TypeStatusActive)
	}
	for _, s := range accessories[i].Services {
		if s.Type == service.TypeBatteryService {
			b.watch(s, characteristic.TypeBatteryLevel)
		}
	}
	return b, nil
}

// fits also lets a relay be what it switches. A door is never taken for a blind, which has no guard.
func fits(d devices.Device, s hapconn.Service) bool {
	offer := offerFor(s.Type)
	switch {
	case d.Kind == devices.Sensor:
		serviceType, _ := hapconn.SensorTypes(d)
		return s.Type == serviceType
	case offer.Kind == devices.Switch:
		return d.Kind.Power() == devices.On
	case offer.Kind == devices.Fan:
		return d.Kind == devices.Fan || d.Kind == devices.Motor
	case offer.Class == "garage" || offer.Class == "door":
		return d.IsDoor()
	}
	return offer.Kind == d.Kind
}

func (b *binding) watch(s hapconn.Service, types ...string) {
	for _, typ := range types {
		if c, found := s.Find(typ); found {
			b.watched[typ] = c
		}
	}
}

func (b *binding) id(c hapconn.Characteristic) hapconn.ID {
	return hapconn.ID{Accessory: b.aid, Instance: c.ID}
}

// ids lists the watched characteristics that have a permission.
func (b *binding) ids(permission string) []hapconn.ID {
	var ids []hapconn.ID
	for _, c := range b.watched {
		if slices.Contains(c.Permissions, permission) {
			ids = append(ids, b.id(c))
		}
	}
	return ids
}

// number finds a watched characteristic among values. Accessories give true as 1, and 1 as true.
func (b *binding) number(values []hapconn.Value, typ string) (float64, error) {
	c, watched := b.watched[typ]
	for _, v := range values {
		switch {
		case !watched || v.ID != b.id(c):
		case v.Failure() != hapconn.OK:
			return 0, v.Failure()
		case v.Value.Type() == devices.TypeNumber || v.Value.Type() == devices.TypeBool:
			return v.Value.Number(), nil
		}
	}
	return 0, errors.New("the accessory's answer has no value")
}

func (b *binding) decode(values []hapconn.Value, name devices.Property) (devices.Value, error) {
	var numbers []float64
	for _, typ := range b.codecs[name].current {
		n, err := b.number(values, typ)
		if err != nil {
			return devices.Value{}, err
		}
		numbers = append(numbers, n)
	}
	return b.codecs[name].decode(numbers)
}

// observe needs the device's first property, and takes the others as far as they were told.
func (b *binding) observe(values []hapconn.Value) (devices.Observation, error) {
	obs := devices.Observation{State: devices.State{}, Evidence: devices.Reported, Time: time.Now()}
	for i, spec := range b.device.Properties {
		if value, err := b.decode(values, spec.Name); err == nil {
			obs.State[spec.Name] = value
		} else if i == 0 {
			return devices.Observation{}, err
		}
	}
	says := func(typ string, states ...int) bool {
		n, err := b.number(values, typ)
		return err == nil && slices.Contains(states, int(n))
	}
	if says(characteristic.TypeStatusFault, 1) || says(characteristic.TypeStatusActive, 0) {
		return devices.Observation{}, errors.New("the sensor says that it is out of order")
	}
	obs.Moving = says(characteristic.TypePositionState, characteristic.PositionStateDecreasing, characteristic.PositionStateIncreasing) ||
		says(characteristic.TypeCurrentDoorState, characteristic.CurrentDoorStateOpening, characteristic.CurrentDoorStateClosing)
	if level, err := b.number(values, characteristic.TypeBatteryLevel); err == nil {
		obs.Battery = &level
	}
	return obs, nil
}

// writing is a command as characteristics.
type writing struct {
	*binding
	values []hapconn.Value
	timed  bool
}

func (w *writing) set(typ string, n float64) error {
	c, found := w.service.Find(typ)
	if !found {
		return fmt.Errorf("the accessory's service %d has no characteristic %s", w.service.ID, typ)
	}
	if c.Format != characteristic.FormatFloat {
		n = math.Round(n)
	}
	if (c.Min != nil && n < *c.Min) || (c.Max != nil && n > *c.Max) {
		return errors.New("the value is outside the accessory's range")
	}
	value := devices.Number(n)
	if c.Format == characteristic.FormatBool {
		value = devices.Bool(n != 0)
	}
	w.values = append(w.values, hapconn.Value{ID: w.id(c), Value: value})
	w.timed = w.timed || slices.Contains(c.Permissions, characteristic.PermissionTimedWrite)
	return nil
}

// encode puts the device's first property last, so that a valve has its duration before it opens.
func (b *binding) encode(cmd devices.Command) (*writing, error) {
	w := &writing{binding: b}
	if cmd.Action == devices.Stop {
		return w, w.set(characteristic.TypeHoldPosition, 1)
	}
	if cmd.Timer != 0 && b.device.Traits.Timer {
		if err := w.set(characteristic.TypeSetDuration, b.duration(cmd.Timer)); err != nil {
			return nil, fmt.Errorf("timer: %w", err)
		}
	}
	for _, spec := range slices.Backward(b.device.Properties) {
		value, wanted := cmd.Set[spec.Name]
		if !wanted {
			continue
		}
		if coarse := b.levelSpec(); spec.Name == coarse.Name {
			value = devices.Number(min(coarse.Steps(value.Number())*coarse.Step, 100))
		}
		numbers, err := b.codecs[spec.Name].encode(value)
		for i, n := range numbers {
			err = errors.Join(err, w.set(b.codecs[spec.Name].target[i], n))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", spec.Name, err)
		}
	}
	return w, nil
}

// levelStep is the distance between a service's speeds or levels, or 0 if it does not say.
func levelStep(s hapconn.Service) float64 {
	speed, _ := s.Find(characteristic.TypeRotationSpeed)
	brightness, _ := s.Find(characteristic.TypeBrightness)
	return min(max(speed.Step, brightness.Step), 100)
}

// levelSpec is the device's level in the accessory's own steps, or the zero Spec if those are fine.
func (b *binding) levelSpec() devices.Spec {
	spec, has := b.device.Spec(b.device.Kind.Level())
	spec.Step = levelStep(b.service)
	if !has || spec.Step <= 1 {
		return devices.Spec{}
	}
	return spec
}

// duration is the Set Duration nearest to a timer. Zero is none, if the valve allows that.
func (b *binding) duration(timer time.Duration) float64 {
	c, _ := b.service.Find(characteristic.TypeSetDuration)
	seconds := math.Ceil(max(timer, 0).Seconds())
	if c.Min != nil && seconds < *c.Min {
		if seconds = *c.Min; timer == devices.NoTimer && c.Max != nil {
			seconds = *c.Max
		}
	}
	if c.Max != nil {
		seconds = min(seconds, *c.Max)
	}
	return seconds
}
