package homekitsim

import (
	"cmp"
	"fmt"
	"math"
	"sync"
	"time"

	"readback/devices"
	"readback/simulators"
)

// service is the firmware of one body.
type service struct {
	IID             int               `json:"iid"`
	Type            string            `json:"type"`
	Characteristics []*characteristic `json:"characteristics"`

	aid    int
	body   *simulators.Body
	nextID func() int

	mu sync.Mutex
	// accepted has the last value written to each Target, whatever came of it.
	accepted map[*characteristic]float64
	duration time.Duration
}

type characteristic struct {
	IID    int      `json:"iid"`
	Type   string   `json:"type"`
	Format string   `json:"format"`
	Perms  []string `json:"perms"`
	Min    float64  `json:"minValue"`
	Max    float64  `json:"maxValue"`
	Step   int      `json:"minStep,omitempty"`

	get func() float64
	set func(command devices.State, n float64)
}

func uuid(short int) string { return fmt.Sprintf("%08X-0000-1000-8000-0026BB765291", short) }

func newService(body *simulators.Body, settings Settings, nextID func() int) *service {
	s := &service{
		IID: cmp.Or(settings.Service, nextID()), aid: cmp.Or(settings.AID, 1),
		body: body, nextID: nextID, accepted: map[*characteristic]float64{},
	}
	switch d := body.Device; {
	case d.Kind == devices.Light:
		s.light()
	case d.Kind == devices.Fan || d.Has(devices.Speed) || d.Has(devices.Direction):
		s.fan()
	case d.Kind == devices.Thermostat:
		s.thermostat()
	case d.Kind == devices.Button:
		s.button()
	case d.Kind == devices.Valve:
		s.valve()
	case d.Kind == devices.Lock:
		s.Type = uuid(0x45)
		s.add(0x1D, "uint8", 3, s.output(devices.Locked), nil)
		target := s.target(0x1E, 1, setFlag(devices.Locked))
		target.Perms = append(target.Perms, "tw")
	case d.Class == "garage" || d.Class == "gate":
		s.garageDoor()
	case d.Kind == devices.Cover:
		s.covering()
	case d.Kind == devices.Sensor:
		s.sensor()
	default:
		s.Type = uuid(0x49)
		s.add(0x25, "bool", 1, s.output(devices.On), setFlag(devices.On))
	}
	for _, c := range s.Characteristics {
		if settings.Step > 0 && (c.Type == uuid(0x29) || c.Type == uuid(0x08)) {
			c.coarsen(settings.Step)
		}
	}
	return s
}

// coarsen has a level take the nearest of its steps.
func (c *characteristic) coarsen(step int) {
	set, size := c.set, float64(step)
	c.Step = step
	c.set = func(command devices.State, n float64) { set(command, min(math.Round(n/size)*size, c.Max)) }
}

func (s *service) add(typ int, format string, top float64, get func() float64, set func(devices.State, float64)) *characteristic {
	c := &characteristic{IID: s.nextID(), Type: uuid(typ), Format: format, Max: top, get: get, set: set}
	if get != nil {
		c.Perms = append(c.Perms, "pr", "ev")
	}
	if set != nil {
		c.Perms = append(c.Perms, "pw")
	}
	s.Characteristics = append(s.Characteristics, c)
	return c
}

// target reads back whatever was written, so a controller that believes it is found out.
func (s *service) target(typ int, top float64, set func(devices.State, float64)) (c *characteristic) {
	c = s.add(typ, "uint8", top, func() float64 {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.accepted[c]
	}, func(command devices.State, n float64) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.accepted[c] = n
		set(command, n)
	})
	return c
}

func (s *service) output(name devices.Property) func() float64 {
	return func() float64 { return s.body.Output()[name].Number() }
}

func setFlag(name devices.Property) func(devices.State, float64) {
	return func(command devices.State, n float64) { command[name] = devices.Bool(n == 1) }
}

func setNumber(name devices.Property) func(devices.State, float64) {
	return func(command devices.State, n float64) { command[name] = devices.Number(n) }
}

func (s *service) apply(command devices.State) {
	if len(command) == 0 {
		return
	}
	s.body.Apply(command)
	if command[devices.Open].Bool() && s.body.Output()[devices.Open].Bool() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.body.SetTimer(s.duration)
	}
}

func (s *service) light() {
	s.Type = uuid(0x43)
	s.add(0x25, "bool", 1, s.output(devices.On), setFlag(devices.On))
	d := s.body.Device
	if d.Has(devices.Brightness) {
		s.add(0x08, "int", 100, s.output(devices.Brightness), setNumber(devices.Brightness))
	}
	if d.Has(devices.ColorTemp) {
		s.add(0xCE, "uint32", 500, func() float64 { return math.Round(1e6 / s.output(devices.ColorTemp)()) },
			func(command devices.State, mireds float64) {
				command[devices.ColorTemp] = devices.Number(math.Round(1e6 / mireds))
			}).Min = 140
	}
	if d.Has(devices.Color) {
		s.color()
	}
}

// color keeps the hue and saturation that were written for as long as the lamp shows them.
func (s *service) color() {
	var written [2]float64
	for i, typ := range []int{0x13, 0x2F} {
		s.add(typ, "float", []float64{360, 100}[i], func() float64 {
			shown := s.body.Output()[devices.Color]
			s.mu.Lock()
			defer s.mu.Unlock()
			if mix(written) == shown {
				return written[i]
			}
			return split(shown)[i]
		}, func(command devices.State, n float64) {
			s.mu.Lock()
			defer s.mu.Unlock()
			written[i] = n
			command[devices.Color] = mix(written)
		})
	}
}

func mix(hueAndSaturation [2]float64) devices.Value {
	sixth, chroma := math.Mod(hueAndSaturation[0], 360)/60, hueAndSaturation[1]/100
	second := chroma * (1 - math.Abs(math.Mod(sixth, 2)-1))
	parts := [][3]float64{{chroma, second, 0}, {second, chroma, 0}, {0, chroma, second}, {0, second, chroma}, {second, 0, chroma}, {chroma, 0, second}}
	var rgb devices.RGB
	for i, part := range parts[int(sixth)] {
		rgb[i] = uint8(math.Round(255 * (part + 1 - chroma)))
	}
	return devices.Text(rgb.String())
}

func split(color devices.Value) [2]float64 {
	rgb, _ := devices.ParseColor(color.String()) // a body's colour is valid
	rgb = rgb.Full()
	r, g, b := float64(rgb[0]), float64(rgb[1]), float64(rgb[2])
	hue := math.Atan2(math.Sqrt(3)*(g-b), 2*r-g-b) * 180 / math.Pi
	return [2]float64{math.Mod(hue+360, 360), 100 - min(r, g, b)/2.55}
}

func (s *service) fan() {
	s.Type = uuid(0xB7)
	s.target(0xB0, 1, setFlag(devices.On))
	s.add(0xAF, "uint8", 2, func() float64 { return 2 * s.output(devices.On)() }, nil)
	if s.body.Device.Has(devices.Speed) {
		s.add(0x29, "float", 100, s.output(devices.Speed), setNumber(devices.Speed))
	}
	if s.body.Device.Has(devices.Direction) {
		s.add(0x28, "int", 1, func() float64 {
			return devices.Bool(s.body.Output()[devices.Direction].String() == devices.Reverse).Number()
		}, func(command devices.State, n float64) {
			command[devices.Direction] = devices.Text([]string{devices.Forward, devices.Reverse}[int(n)])
		})
	}
}

// valve takes a new duration at its next opening, as the protocol says, and not while it runs.
func (s *service) valve() {
	s.Type = uuid(0xD0)
	s.target(0xB0, 1, setFlag(devices.Open))
	s.add(0xD2, "uint8", 1, s.output(devices.Open), nil)
	s.target(0xD3, 86400, func(_ devices.State, seconds float64) { s.duration = time.Duration(seconds) * time.Second }).Format = "uint32"
	s.add(0xD4, "uint32", 86400, func() float64 { return math.Ceil(s.body.TimerLeft().Seconds()) }, nil)
}

// heading is 1 while a cover opens, -1 while it closes, and else 0.
func (s *service) heading() int {
	target, moving := s.body.Heading()
	if !moving {
		return 0
	} else if target >= s.output(devices.Position)() {
		return 1
	}
	return -1
}

func (s *service) garageDoor() {
	s.Type = uuid(0x41)
	s.target(0x32, 1, func(command devices.State, closed float64) {
		command[devices.Position] = devices.Number(100 - 100*closed)
	})
	s.add(0x0E, "uint8", 4, func() float64 {
		const open, closed, opening, closing, stopped = 0, 1, 2, 3, 4
		switch position := s.output(devices.Position)(); {
		case s.heading() > 0:
			return opening
		case s.heading() < 0:
			return closing
		case position == 100:
			return open
		case position == 0:
			return closed
		}
		return stopped
	}, nil)
	s.holdPosition()
}

func (s *service) covering() {
	s.Type = uuid(0x8C)
	s.target(0x7C, 100, setNumber(devices.Position))
	s.add(0x6D, "uint8", 100, s.output(devices.Position), nil)
	s.add(0x72, "uint8", 2, func() float64 { return []float64{0, 2, 1}[s.heading()+1] }, nil)
	if s.body.Device.Has(devices.Tilt) {
		s.slats()
	}
	s.holdPosition()
}

func (s *service) holdPosition() {
	if s.body.Device.Can(devices.Stop) {
		s.add(0x6F, "bool", 1, nil, func(devices.State, float64) { s.body.Halt() })
	}
}

func (s *service) sensor() {
	types, known := map[string][2]int{
		"temperature": {0x8A, 0x11}, "humidity": {0x82, 0x10}, "illuminance": {0x84, 0x6B},
		"leak": {0x83, 0x70}, "moisture": {0x83, 0x70}, "rain": {0x83, 0x70}, "smoke": {0x87, 0x76},
		"motion": {0x85, 0x22}, "occupancy": {0x86, 0x71}, "presence": {0x86, 0x71},
	}[s.body.Device.Class]
	if !known {
		types = [2]int{0x80, 0x6A}
	}
	s.Type = uuid(types[0])
	s.add(types[1], "float", 100000, s.output(devices.Measured), nil)
}
