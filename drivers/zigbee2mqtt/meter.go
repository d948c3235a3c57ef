package zigbee2mqtt

import (
	"fmt"
	"math"

	"readback/devices"
)

// meterReading is a raw value, and the watts that the bridge made of it.
type meterReading struct {
	raw, watts float64
	known      bool
}

// roundsAway is the largest raw value that a converter may round to no watts at all.
const roundsAway = 10

// judgeMeter gives the bridge's watts, once they are known to be of an answer to this read.
// Only the bridge knows a model's divisor, which may change with the load, and the owner's calibration.
func (d *Driver) judgeMeter(s *series) (devices.Value, error) {
	raw, ok := s.raw()
	if !ok {
		return devices.Value{}, errNoValue
	}
	if d.cfg.Scale != 0 {
		return devices.Number(math.Round(raw*d.cfg.Scale*1000) / 1000), nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	now, last := meterReading{raw, s.bridge.Number(), s.bridge.Type() == devices.TypeNumber}, d.meter
	idle := now == meterReading{known: true}
	fresh := s.converted >= choose(last.known, 1, proof)
	switch {
	case idle && (last.known || s.spent()), fresh && now.plausibleAfter(last):
		d.meter = now
		return s.bridge, nil
	case s.spent():
		return devices.Value{}, fmt.Errorf("its raw reading is %g, and Zigbee2MQTT does not say how many watts that is", raw)
	}
	return devices.Value{}, nil
}

// plausibleAfter spots a converter that has passed over the answer, and left its cache as it was.
func (r meterReading) plausibleAfter(last meterReading) bool {
	switch {
	case !r.known:
		return false
	case r.raw == 0 || r.watts == 0:
		return r.watts == 0 && math.Abs(r.raw) <= roundsAway
	case r.watts != last.watts || math.Abs(r.raw-last.raw) <= roundsAway:
		return true
	}
	// The same watts from another raw value are rounding, or a divisor that has shifted by a power of ten.
	decades := math.Log10(math.Abs(r.raw / last.raw))
	return math.Abs(decades-math.Round(decades)) < 0.05
}
