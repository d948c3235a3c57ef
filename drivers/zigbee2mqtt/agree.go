package zigbee2mqtt

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"readback/devices"
	"readback/drivers/internal/talk"
)

// A raw value is fresh, and its meaning depends on the model. The bridge's value has the right
// meaning, and may be a cache or an echo. A reading needs both, so a read asks until they agree.

const (
	// mostAsks bounds the questions of one read.
	mostAsks = 4
	// proof is how many conversions in a row show that the bridge's value is of our answers. One could be a late echo.
	proof = 2
)

var errNoValue = errors.New("the device's answer holds no usable value")

// series is the answers to one query, asked again and again.
type series struct {
	answer
	asks int
	// converted counts the last answers that each followed a conversion, and steady those of them with the same raw value.
	converted, steady int
	// heard counts all conversions since the first answer, however they fell between the answers.
	heard int
}

func (s *series) add(a answer) {
	attribute := a.from.Attributes[0]
	same := bytes.Equal(a.values[attribute], s.values[attribute])
	s.converted = choose(s.asks > 0 && a.follows(s.answer), s.converted+1, 0)
	s.steady = choose(same && s.converted > 0, s.steady+1, 0)
	if s.asks > 0 {
		s.heard += (a.conversions - s.conversions) / wholeConversion
	}
	s.answer = a
	s.asks++
}

// raw is the number that the last answer holds.
func (s *series) raw() (float64, bool) { return s.values.Number(s.from.Attributes[0]) }

// spent reports whether another question would show no more.
func (s *series) spent() bool {
	return s.asks >= mostAsks || s.steady >= proof || (s.asks > proof && s.heard == 0)
}

func (d *Driver) readRaw(ctx context.Context) (devices.State, error) {
	switch d.device.Kind {
	case devices.Cover:
		return d.readCover(ctx)
	case devices.Thermostat:
		return d.readThermostat(ctx)
	case devices.Sensor:
		return d.readSource(ctx, devices.Measured, meterSources, d.judgeMeter)
	}
	return d.readStandard(ctx)
}

// readStandard believes the specification's meaning of a value, unless the bridge makes the opposite of that very answer.
func (d *Driver) readStandard(ctx context.Context) (devices.State, error) {
	main := d.device.Properties[0].Name
	for s := (series{}); ; {
		a, err := d.ask(ctx, d.queries()...)
		if err != nil {
			return nil, err
		}
		s.add(a)
		state := d.decodeRaw(a.values)
		value, told := state[main]
		if told && a.bridge == value && time.Since(d.lastSent()) > provokesFor { // sooner, it may be an echo
			d.noteContrary(false)
		}
		switch {
		case !told:
			return nil, errNoValue
		case value.IsZero() || a.bridge == value || (a.bridge.IsZero() && !d.bridgeShouldTell()):
		case !s.spent():
			continue
		case s.heard < proof: // its value is only the cache
		case a.bridge.IsZero():
			return nil, errors.New("the bridge takes its answer for something other than its state")
		default:
			d.noteContrary(true)
			return nil, fmt.Errorf("its answer says %s is %s, and Zigbee2MQTT makes %s of it", main, value, a.bridge)
		}
		return talk.Known(state), nil
	}
}

// noteContrary notes whether the bridge's on is the device's off. The device's timer would then switch it on.
func (d *Driver) noteContrary(contrary bool) {
	if d.contrary.Swap(contrary) != contrary {
		d.reportTraits()
	}
}

// bridgeShouldTell reports whether the bridge has listed the device, and does not hide its state.
func (d *Driver) bridgeShouldTell() bool {
	o, _ := d.bridge.options(d.cfg.Topic)
	key := d.stateKeys()[0]
	return d.bridge.node(d.cfg.Topic).features[key].Property != "" && !o.FilteredAttributes.match(key)
}

// The places where models keep a value, the standard one first.
var (
	coverSources = []query{
		{Cluster: "closuresWindowCovering", Attributes: []string{"currentPositionLiftPercentage"}},
		{Cluster: "genAnalogOutput", Attributes: []string{"presentValue"}},
		{Cluster: "genLevelCtrl", Attributes: []string{"currentLevel"}},
	}
	tiltQuery    = query{Cluster: "closuresWindowCovering", Attributes: []string{"currentPositionTiltPercentage"}}
	meterSources = []query{
		{Cluster: "haElectricalMeasurement", Attributes: []string{"activePower"}},
		{Cluster: "seMetering", Attributes: []string{"instantaneousDemand"}},
		{Cluster: "genAnalogInput", Attributes: []string{"presentValue"}},
		{Cluster: "haElectricalMeasurement", Attributes: []string{"totalActivePower"}},
	}
	// The bridge scales by the divisor that it last saw, so it is shown the present one first.
	divisorQuery = query{Cluster: "haElectricalMeasurement", Attributes: []string{"acPowerDivisor"}, optional: true}
)

// source is what the driver has found out about where the bridge reads this model's value.
type source struct {
	// found is the place that gave the last reading, and useless has those that gave none since.
	found   *query
	useless []query
}

func (q query) place() string { return q.Cluster + "." + q.Attributes[0] }

func (q query) samePlace(other query) bool { return q.place() == other.place() }

// endpointFor is where the bridge listens for a value, or else the first that serves it. Empty is the device's default.
func (n node) endpointFor(q query) string {
	id, served := n.reported[q.place()], n.clusters[q.Cluster]
	if id == 0 && len(served) > 0 && served[0] > 1 {
		id = served[0]
	}
	return choose(id > 1 || (id == 1 && len(served) > 1), strconv.Itoa(id), "")
}

// candidates are the places that may hold the value, the likeliest first.
func (d *Driver) candidates(n node, all []query) (list []query) {
	d.mu.Lock()
	known := d.source
	d.mu.Unlock()
	if known.found != nil {
		return []query{*known.found}
	}
	anyServed := slices.ContainsFunc(all, func(q query) bool { return len(n.clusters[q.Cluster]) > 0 })
	for _, q := range all {
		served := n.clusters[q.Cluster]
		if (anyServed && len(served) == 0) || slices.ContainsFunc(known.useless, q.samePlace) {
			continue
		}
		if d.cfg.Endpoint == "" && !n.endpoints {
			q.endpoint = n.endpointFor(q)
		}
		if n.reported[q.place()] != 0 && n.reported[all[0].place()] == 0 {
			list = slices.Insert(list, 0, q)
		} else {
			list = append(list, q)
		}
	}
	for i := range list {
		list[i].fallback = i > 0
	}
	return list
}

// judge makes a value of a series. With neither a value nor an error, it needs another answer.
type judge func(*series) (devices.Value, error)

// readSource tries each place until one gives a reading.
func (d *Driver) readSource(ctx context.Context, name devices.Property, all []query, judge judge) (devices.State, error) {
	n := d.bridge.node(d.cfg.Topic)
	var problem error
	for queries := d.candidates(n, all); len(queries) > 0; queries = d.candidates(n, all) {
		value, from, err := d.askUntilJudged(ctx, n, queries, judge)
		if ctx.Err() != nil || !from.answered {
			return nil, d.searchFailed(cmp.Or(problem, err))
		}
		d.mu.Lock()
		proven := d.source.found != nil
		if err == nil {
			d.source = source{found: &from}
		} else {
			d.source.useless = append(d.source.useless, from)
		}
		d.mu.Unlock()
		if err == nil {
			return devices.State{name: value}, nil
		}
		if problem = cmp.Or(problem, err); proven {
			break
		}
	}
	return nil, d.searchFailed(cmp.Or(problem, errNoValue))
}

// searchFailed has the next read try every place again.
func (d *Driver) searchFailed(err error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.source.useless = nil
	return err
}

func (d *Driver) askUntilJudged(ctx context.Context, n node, queries []query, judge judge) (value devices.Value, from query, err error) {
	var s series
	for value.IsZero() && err == nil {
		if n.shiftsDivisor && queries[0].Cluster == divisorQuery.Cluster {
			queries = slices.Insert(queries, 0, divisorQuery)
		}
		var a answer
		if a, err = d.ask(ctx, queries...); err != nil {
			return value, query{}, err
		}
		s.add(a)
		from = a.from
		from.fallback = false
		queries = []query{from}
		value, err = judge(&s)
	}
	return value, from, err
}

func (d *Driver) lastSent() time.Time {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.sentAt
}
