package esphomesim

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"
	"sync"
	"time"

	"readback/devices"
	"readback/simulators"
)

// part is one body with the entities that it gives its node.
type part struct {
	Settings
	body     *simulators.Body
	main     *entity
	entities []*entity

	mu sync.Mutex
	// echoed is what an optimistic entity was told, and seconds what the timer was.
	echoed   devices.State
	seconds  float64
	coloured bool
}

// route is a type of message, and the field in which it names a sub-device.
type route struct{ kind, device uint64 }

type entity struct {
	name                 string
	device               uint32
	list, report, orders route
	// describe and state add to a message. An event has no state, and a sensor obeys nothing.
	describe, state func(message) message
	obey            func(record)
	// sampled is true for a sensor with a number.
	sampled bool
}

var usualDomains = map[devices.Kind]string{
	devices.Light: "light", devices.Switch: "switch", devices.Fan: "fan", devices.Motor: "fan", devices.Valve: "valve",
	devices.Cover: "cover", devices.Lock: "lock", devices.Thermostat: "climate", devices.Sensor: "sensor", devices.Button: "event",
}

func newPart(s Settings, body *simulators.Body) *part {
	p, d := &part{Settings: s, body: body}, body.Device
	domain := cmp.Or(s.Domain, usualDomains[d.Kind])
	if d.Kind == devices.Sensor && d.Properties[0].Type == devices.TypeBool {
		domain = "binary_sensor"
	}
	build := map[string]func() *entity{
		"light": p.light, "switch": p.relay, "fan": p.fan, "valve": p.valve, "cover": p.cover, "lock": p.lock, "climate": p.climate,
		"sensor": func() *entity { return p.sensor(devices.Measured) }, "binary_sensor": p.contact, "event": p.button,
	}[domain]
	if build == nil {
		build = p.relay
	}
	p.main = p.add(s.Name, build())
	if s.Timer {
		p.add(s.Name+" readback timer", p.timer())
	}
	if s.Total != "" {
		p.add(s.Total, p.sensor(devices.Total))
	}
	return p
}

func (p *part) add(name string, e *entity) *entity {
	if e.name = name; p.Device != "" {
		e.device = hash(p.Device)
	}
	p.entities = append(p.entities, e)
	return e
}

func hash(name string) uint32 {
	h := fnv.New32()
	_, _ = h.Write([]byte(name)) // a hash takes anything
	return h.Sum32()
}

func describeNode(parts []*part) message {
	m := message{kind: 10}.text(2, "simulated").text(3, "02:00:00:00:00:01").text(4, "2026.1.0").text(6, "host")
	var seen []string
	for _, p := range parts {
		if p.Device != "" && !slices.Contains(seen, p.Device) {
			seen = append(seen, p.Device)
			m = m.text(20, string(message{}.number(1, uint64(hash(p.Device))).text(2, p.Device).body))
		}
	}
	return m
}

func (e *entity) listing() message {
	return e.describe(message{kind: e.list.kind}.bits(2, hash(e.name)).text(3, e.name).number(e.list.device, uint64(e.device)))
}

func (e *entity) header() message {
	return message{kind: e.report.kind}.bits(1, hash(e.name)).number(e.report.device, uint64(e.device))
}

func (e *entity) current() message { return e.state(e.header()) }

func (e *entity) event(press string) message { return e.header().text(2, press) }

func (e *entity) isMeant(kind uint64, r record) bool {
	return e.obey != nil && kind == e.orders.kind && r[1] == uint64(hash(e.name)) && r[e.orders.device] == uint64(e.device)
}

// believed is the state that the firmware has.
func (p *part) believed() devices.State {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.body.Output().With(p.echoed)
}

// apply passes on the values that the body has.
func (p *part) apply(set devices.State) {
	for name := range set {
		if !p.body.Device.Has(name) {
			delete(set, name)
		}
	}
	if p.Optimistic || p.Assumed {
		p.mu.Lock()
		p.echoed = p.body.Device.After(p.echoed, set)
		p.mu.Unlock()
	}
	p.body.Apply(set)
}

func (p *part) power() devices.Property { return p.body.Device.Kind.Power() }

func (p *part) has(name devices.Property) bool { return p.body.Device.Has(name) }

func toPercent(fraction float64) devices.Value { return devices.Number(math.Round(100 * fraction)) }

func plain(m message) message { return m }

func (p *part) timer() *entity {
	return &entity{
		list: route{49, 14}, report: route{50, 4}, orders: route{51, 3},
		describe: func(m message) message { return m.float(7, 604800).float(8, 1).number(10, 1) },
		state: func(m message) message {
			p.mu.Lock()
			defer p.mu.Unlock()
			if p.body.TimerLeft() <= 0 {
				return m
			}
			return m.float(2, p.seconds)
		},
		obey: func(r record) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.seconds = r.float(2)
			p.body.SetTimer(time.Duration(p.seconds * float64(time.Second)))
		},
	}
}

func (p *part) sensor(name devices.Property) *entity {
	spec, _ := p.body.Device.Spec(name)
	return &entity{
		list: route{16, 14}, report: route{25, 4}, sampled: true,
		describe: func(m message) message { return m.text(6, spec.Unit).text(9, p.body.Device.Class) },
		state:    func(m message) message { return m.float(2, p.believed()[name].Number()) },
	}
}

func (p *part) contact() *entity {
	return &entity{
		list: route{12, 10}, report: route{21, 4},
		describe: func(m message) message { return m.text(5, p.body.Device.Class) },
		state:    func(m message) message { return m.flag(2, p.believed()[devices.Measured].Number() != 0) },
	}
}

func (p *part) button() *entity {
	return &entity{list: route{107, 10}, report: route{108, 3}, describe: plain}
}
