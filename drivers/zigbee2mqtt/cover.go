package zigbee2mqtt

import (
	"context"
	"fmt"
	"math"
	"time"

	"readback/devices"
)

// way is how the bridge's position goes with the raw one.
type way int

const (
	unproven way = iota
	mirrored
	alike
)

// coverCounts is what the driver knows of which way round a cover counts.
type coverCounts struct {
	way way
	// doubted is true once the bridge has said something that a standard cover would not explain.
	doubted bool
	// arriving is true from a command until the cover is seen to stand at its target.
	arriving bool
}

// near allows for the converters' rounding. Nearly shut is not shut, at either end.
func near(a, b float64) bool {
	atEnd := func(at float64) bool { return at == 0 || at == 100 }
	return a == b || (math.Abs(a-b) <= 1 && !atEnd(a) && !atEnd(b))
}

func (w way) explains(raw, bridge float64) bool {
	return (w == mirrored && near(100-raw, bridge)) || (w == alike && near(raw, bridge))
}

// readCover asks for the tilt first, so that the position, which says whether it moves, is the fresher.
func (d *Driver) readCover(ctx context.Context) (devices.State, error) {
	tilt := d.readTilt(ctx)
	state, err := d.readSource(ctx, devices.Position, coverSources, d.judgeCover)
	if err == nil && !tilt.IsZero() {
		state[devices.Tilt] = tilt
	}
	return state, err
}

// readTilt is zero if the tilt cannot be had. Until the slats have answered once, it leaves half the time,
// since a model that has none must still show its position.
func (d *Driver) readTilt(ctx context.Context) devices.Value {
	n := d.bridge.node(d.cfg.Topic)
	if !d.device.Has(devices.Tilt) || (n.address != "" && !n.features[d.cfg.key("tilt")].gettable()) {
		return devices.Value{}
	}
	left := d.Traits().ReadTimeout
	if deadline, ok := ctx.Deadline(); ok {
		left = min(left, time.Until(deadline))
	}
	d.mu.Lock()
	left = choose(d.slats.way == unproven, left/2, left)
	d.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, left)
	defer cancel()
	q := tiltQuery
	if d.cfg.Endpoint == "" && !n.endpoints {
		q.endpoint = n.endpointFor(coverSources[0])
	}
	tilt, _, _ := d.askUntilJudged(ctx, n, []query{q}, d.judgeCover) // an error comes without a value
	return tilt
}

// judgeCover gives the bridge's position or tilt, once the raw one bears it out.
func (d *Driver) judgeCover(s *series) (devices.Value, error) {
	raw, ok := s.raw()
	if s.from.Cluster == "genLevelCtrl" {
		raw = math.Round(raw * 100 / math.MaxUint8)
	}
	if !ok || raw < 0 || raw > 100 {
		return devices.Value{}, errNoValue
	}
	agrees := d.coverAgrees(s, raw)
	if !agrees && !s.spent() {
		return devices.Value{}, nil
	}
	if !agrees {
		return devices.Value{}, fmt.Errorf("its raw position is %g, and Zigbee2MQTT does not bear out what that means", raw)
	}
	at := d.asBridgeCounts(s.bridge.Number())
	if d.cfg.Invert && !near(at, raw) {
		return devices.Value{}, fmt.Errorf("with invert it is at %g, and Zigbee2MQTT says %g; "+
			"remove invert, or for a motor that runs backwards set invert_cover there too", raw, at)
	}
	return devices.Number(at), nil
}

func (d *Driver) coverAgrees(s *series, raw float64) bool {
	o, _ := d.bridge.options(d.cfg.Topic)
	d.mu.Lock()
	defer d.mu.Unlock()
	c := choose(s.from.samePlace(tiltQuery), &d.slats, &d.cover)
	bridge, told := s.bridge.Number(), s.bridge.Type() == devices.TypeNumber
	switch {
	case told && c.way.explains(raw, bridge):
		return true
	case !s.spent():
		return false
	case told && s.steady >= proof:
		isMirrored, isAlike := mirrored.explains(raw, bridge), alike.explains(raw, bridge)
		if isMirrored != isAlike { // half open shows neither
			c.way, c.doubted = choose(isAlike, alike, mirrored), false
		}
		return isMirrored || isAlike
	case c.way != unproven || s.heard >= proof || !s.from.samePlace(coverSources[0]):
		return false
	}
	// The bridge converts no answers, so only the specification's meaning is left, while nothing speaks against it.
	agrees := told && choose(isSet(o.InvertCover) != d.cfg.Invert, alike, mirrored).explains(raw, bridge)
	mayBeEcho := told && s.bridge == d.sentAs
	c.doubted = c.doubted || (!agrees && !mayBeEcho)
	return agrees && !c.doubted
}
