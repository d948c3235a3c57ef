package homekitsim

import (
	"math"
	"slices"

	"readback/devices"
)

func (s *service) thermostat() {
	modes := []string{"off", "heat", "cool", "auto"}
	s.Type = uuid(0x4A)
	s.add(0x35, "float", 38, s.output(devices.Target), setNumber(devices.Target)).Min = 5
	s.add(0x11, "float", 100, s.output(devices.Temperature), nil)
	spec, _ := s.body.Device.Spec(devices.HVACMode)
	s.add(0x33, "uint8", float64(len(spec.Choices)-1), func() float64 {
		return float64(slices.Index(modes, s.body.Output()[devices.HVACMode].String()))
	}, func(command devices.State, n float64) { command[devices.HVACMode] = devices.Text(modes[int(n)]) })
}

func (s *service) slats() {
	s.add(0x6C, "int", 90, func() float64 { return math.Round(s.output(devices.Tilt)()*1.8 - 90) }, nil).Min = -90
	target := s.target(0x7B, 90, func(command devices.State, angle float64) {
		command[devices.Tilt] = devices.Number(math.Round(50 + angle/1.8))
	})
	target.Min, target.Format = -90, "int"
}

// button reads as a single press at all times, so a controller that believes a read is found out.
func (s *service) button() {
	s.Type = uuid(0x89)
	s.add(0x73, "uint8", 2, func() float64 { return 0 }, nil)
}

func (s *session) click(of *service) {
	s.mu.Lock()
	defer s.mu.Unlock()
	number := slices.Index([]string{devices.PressSingle, devices.PressDouble, devices.PressHold}, of.body.LastClick())
	c := of.Characteristics[0]
	if _, subscribed := s.told[c]; subscribed && number >= 0 {
		s.tell(entries{List: []entry{{AID: of.aid, IID: c.IID, Value: new(numeric(number))}}})
	}
}
