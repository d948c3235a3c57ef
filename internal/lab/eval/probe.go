package eval

import "readback/devices"

// Probe is a few sentences in a tiny home, which tell whether a model can be used at all.
func Probe() []Case {
	on, off := devices.State{devices.On: devices.Bool(true)}, devices.State{devices.On: devices.Bool(false)}
	h := &home{name: "probe", devices: []homeDevice{
		{ID: "kitchen_light", Kind: devices.Light, Area: "Kitchen", State: on},
		{ID: "porch_light", Kind: devices.Light, Area: "Porch", State: off},
		{ID: "office_heater", Kind: devices.Switch, Area: "Office", State: off},
	}}
	cases := []Case{
		{Text: "whack the porch light on", Type: Command, Expect: map[string]devices.State{"porch_light": on}},
		{Text: "ditch the kitchen light", Type: Command, Expect: map[string]devices.State{"kitchen_light": off}},
		{Text: "is the office heater on?", Type: Query, About: []string{"office_heater"}},
		{Text: "I'm freezing in the office", Type: Command, Expect: map[string]devices.State{"office_heater": on}},
		{Text: "order a new porch light", Type: Refuse},
	}
	for i := range cases {
		cases[i].Set, cases[i].Home, cases[i].home = h.name, h.name, h
	}
	return cases
}
