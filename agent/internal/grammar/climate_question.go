package grammar

import (
	"slices"

	"readback/agent/internal/query"
	"readback/devices"
)

func measuresTemperature(d *device) bool {
	return d.Has(devices.Temperature) || (d.Kind == devices.Sensor && slices.Contains(d.terms, propTemperature))
}

// modePredicate reads "is the thermostat on auto", and is nil for any other question.
func (c *clause) modePredicate() *query.Predicate {
	if !c.has(roleMode) || c.has(roleValue, rolePercent) || !within(c.states, []string{actOn, actOpen}) {
		return nil
	}
	return &query.Predicate{State: query.InMode, Property: devices.HVACMode, Mode: c.value(roleMode), Not: c.has(roleNegate)}
}

// askedProperty says which property a question is about, and fits its predicate, if any, to that.
func (r *reader) askedProperty(c *clause, p *query.Predicate) devices.Property {
	prop := devices.Property(c.value(roleProp))
	if p != nil && c.has(roleValue) && (r.fahrenheit || c.has(roleScale)) {
		p.Unit = r.unit(c)
	}
	if prop == "" && c.has(roleDegree) && !r.namesThermostat(c) {
		prop = devices.Temperature
	}
	if len(r.thermostats) == 0 {
		return prop
	}
	ofThermostat := r.namesThermostat(c) || r.refersBack(c, isThermostat)
	isSet := c.has(roleVerb) && len(c.states) == 0 && c.value(roleVerb) == "" // "what is it set to"
	switch {
	case c.has(roleMode):
		return devices.HVACMode
	case prop == devices.Target, isSet && (ofThermostat || (prop == devices.Temperature && c.namesNoDevice())):
		prop = devices.Target
	case ofThermostat && prop == "" && c.has(roleValue):
		prop = devices.Target
	case ofThermostat && p != nil && len(c.states) == 1 && !r.namesOtherKinds(c):
		c.askAboutMode(p)
		return devices.HVACMode
	}
	if prop == devices.Target && p != nil && c.has(roleValue) {
		p.Property = devices.Target
	}
	return prop
}

// namesOtherKinds is true of "the heaters" where one is on a plug. The thermostats among them then cannot tell.
func (r *reader) namesOtherKinds(c *clause) bool {
	others := filter((&search{in: r.House, phrase: c.target}).candidates(), func(d *device) bool { return !isThermostat(d) })
	return len(c.target.types) > 0 && len(others) > 0
}

func (c *clause) askAboutMode(p *query.Predicate) {
	p.Property = devices.HVACMode
	if len(c.target.named) == 0 || c.target.common || len(c.target.places) > 0 {
		p.Mode = c.side()
	}
	switch {
	case p.State == query.Open && c.opensAnything():
		p.State = query.On
	case p.State == query.Closed && c.opensAnything():
		p.State = query.Off
	}
}

// findProperty finds the devices of a question. Where it names none, those that have the property are meant.
func (r *reader) findProperty(c *clause, s search, p *query.Predicate, prop devices.Property) (found, *Refusal) {
	switch {
	case prop == devices.Temperature && c.namesNoDevice():
		return r.findThermometers(c, s)
	case prop == devices.Tilt:
		return r.findHaving(c, s, "cover", prop)
	case prop == devices.Target, prop == devices.HVACMode && c.namesNoDevice():
		return r.findHaving(c, s, "thermostat", prop)
	case r.namesThermostat(c) && !r.namesOtherKinds(c):
		if prop == devices.Temperature {
			return r.findHaving(c, s, "thermostat", prop)
		}
		return r.find(c, s)
	}
	return r.findAsked(c, s, p)
}

func (r *reader) findHaving(c *clause, s search, noun string, prop devices.Property) (found, *Refusal) {
	s.able = func(d *device) bool { return d.Has(prop) }
	if c.namesNoDevice() && !r.refersBack(c, s.able) {
		s.types, s.it = []string{noun}, false
	}
	f, refusal := r.find(c, s)
	if refusal != nil && refusal.Reason == Unable {
		refusal.Reason = CannotTell
	}
	return f, refusal
}

// findThermometers takes a room's sensor before its thermostat. With no room named, it takes a
// thermostat before a sensor elsewhere, which may be outdoors or in a freezer.
func (r *reader) findThermometers(c *clause, s search) (found, *Refusal) {
	if r.refersBack(c, measuresTemperature) && s.it {
		return r.find(c, s)
	}
	sensors := s
	sensors.terms, sensors.usual, sensors.it = addOnce(s.terms, propTemperature), "sensor", false
	sensors.types, sensors.able = nil, func(d *device) bool { return d.Kind == devices.Sensor }
	sensorHere := slices.ContainsFunc(r.devices, func(d *device) bool { return s.isHere(d) && sensors.able(d) && measuresTemperature(d) })
	if len(s.terms) > 0 || sensorHere || !slices.ContainsFunc(r.thermostats, measuresTemperature) {
		if f, refusal := r.find(c, sensors); refusal == nil || len(r.thermostats) == 0 {
			return f, refusal
		}
	}
	return r.findHaving(c, s, "thermostat", devices.Temperature)
}
