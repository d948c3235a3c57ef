package words

import (
	"math"
	"slices"
	"strings"

	"readback/devices"
)

// State words what a device is, to follow "is" or 是: "off", "40% open", "locked".
func (s Speaker) State(id string, state devices.State) string {
	d := s.device(id)
	if full, err := d.Target(state); err == nil && len(state) > 0 {
		state = full // a brightness means that it is on
	}
	if d.Kind.Power() == "" && len(state) > 1 {
		return s.several(d, state)
	}
	var parts []string
	for _, name := range slices.Backward(state.Properties()) {
		if part := s.value(d, name, state); part != "" && name == d.Kind.Power() {
			parts = slices.Insert(parts, 0, part)
		} else if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, s.Say(" ", "，"))
}

// several words the values of a device that is not on or off, in its own order.
func (s Speaker) several(d devices.Device, state devices.State) string {
	var parts []string
	for _, spec := range d.Properties {
		switch value := state[spec.Name]; {
		case value.IsZero():
		case spec.Name == devices.Temperature:
			parts = append(parts, s.Say("with the room {1}", "{1}", s.value(d, spec.Name, state)))
		case spec.Name == devices.Total:
			parts = append(parts, s.Say("with {1} in all", "累计{1}", s.amount(d, spec.Name, value.Number())))
		default:
			parts = append(parts, s.value(d, spec.Name, state))
		}
	}
	return strings.Join(parts, s.Say(", ", "，"))
}

func (s Speaker) value(d devices.Device, name devices.Property, state devices.State) string {
	value := state[name]
	either := func(yes, no string) string {
		if value.Bool() {
			return yes
		}
		return no
	}
	n := figure(value.Number())
	switch name {
	case devices.On:
		return either(s.Say("on", "开着"), s.Say("off", "关着"))
	case devices.Open:
		return either(s.Say("open", "开着"), s.Say("closed", "关着"))
	case devices.Locked:
		return either(s.Say("locked", "锁着"), s.Say("unlocked", "没锁"))
	case devices.Position:
		return s.position(value.Number(), !state[devices.Open].IsZero())
	case devices.Brightness:
		return s.Say("at {1}%", "亮度{1}%", n)
	case devices.Speed:
		return s.Say("at {1}%", "速度{1}%", n)
	case devices.ColorTemp:
		return s.Say("at {1} K", "色温{1}K", n)
	case devices.Tilt:
		return s.Say("with its slats at {1}%", "叶片{1}%", n)
	case devices.Target:
		return s.Say("set to {1}", "设定{1}", s.amount(d, name, value.Number()))
	case devices.Temperature:
		return s.Say("at {1}", "室温{1}", s.amount(d, name, value.Number()))
	case devices.HVACMode:
		return s.hvacMode(value.String())
	case devices.Color:
		return s.color(value.String())
	case devices.Direction:
		if value.String() == devices.Reverse {
			return s.Say("in reverse", "反转")
		}
		return s.Say("forwards", "正转")
	case devices.Dispensed:
		return s.Say("at {1}", "累计{1}", s.count(value.Number(), "portion", "份"))
	case devices.Measured:
		if value.Type() == devices.TypeBool {
			return s.senses(d.Class, value.Bool())
		}
	}
	return s.Say("at {1}", "读数{1}", s.amount(d, name, value.Number()))
}

func (s Speaker) hvacMode(mode string) string {
	switch mode {
	case devices.HVACOff:
		return s.Say("off", "关着")
	case devices.HVACHeat:
		return s.Say("in heating mode", "制热模式")
	case devices.HVACCool:
		return s.Say("in cooling mode", "制冷模式")
	}
	return s.Say("in automatic mode", "自动模式")
}

func (s Speaker) position(percent float64, saidOpen bool) string {
	switch {
	case saidOpen:
		return s.Say("at {1}%", "开度{1}%", figure(percent))
	case percent == 0:
		return s.Say("closed", "关着")
	case percent == 100:
		return s.Say("open", "开着")
	}
	return s.Say("{1}% open", "开了{1}%", figure(percent))
}

func (s Speaker) color(hex string) string {
	rgb, _ := devices.ParseColor(hex)
	for english, chinese := range map[string]string{
		"white": "白色", "red": "红色", "orange": "橙色", "yellow": "黄色", "green": "绿色", "cyan": "青色", "blue": "蓝色", "purple": "紫色", "pink": "粉色",
	} {
		if plain, _ := devices.ParseColor(english); plain.Full() == rgb.Full() {
			return s.Say("in "+english, chinese)
		}
	}
	return s.Say("in a mixed colour", "混合色")
}

func (s Speaker) senses(class string, is bool) string {
	no, yes := s.Say("clear", "正常"), s.Say("triggered", "被触发")
	switch class {
	case "leak", "moisture", "rain":
		no, yes = s.Say("dry", "干燥"), s.Say("wet", "有水")
	case "door", "window":
		no, yes = s.Say("closed", "关着"), s.Say("open", "开着")
	}
	if is {
		return yes
	}
	return no
}

func (s Speaker) amount(d devices.Device, name devices.Property, n float64) string {
	spec, _ := d.Spec(name)
	return s.withUnit(s.Spoken(spec, n))
}

// difference words how far apart two values are.
func (s Speaker) difference(d devices.Device, name devices.Property, n float64) string {
	spec, _ := d.Spec(name)
	if s.Fahrenheit && spec.Unit == Celsius {
		return s.withUnit(n*FahrenheitPerCelsius, Fahrenheit)
	}
	return s.withUnit(n, spec.Unit)
}

// Spoken gives a property's value in the listener's unit. A target in °F is whole, as it was asked for.
func (s Speaker) Spoken(spec devices.Spec, n float64) (value float64, unit string) {
	if !s.Fahrenheit || spec.Unit != Celsius {
		return n, spec.Unit
	}
	n = ConvertDegrees(n, Celsius, Fahrenheit)
	if spec.Name == devices.Target {
		return math.Round(n), Fahrenheit
	}
	return math.Round(n*10) / 10, Fahrenheit
}

func (s Speaker) withUnit(n float64, unit string) string {
	if unit == "%" || s.Language == Chinese {
		return figure(n) + unit
	}
	return strings.TrimSpace(figure(n) + " " + unit)
}

// Condition words a condition as a clause: "Lawn is open or Flow is above 1 L/min".
func (s Speaker) Condition(c devices.Condition) string {
	var parts []string
	for _, part := range slices.Concat(c.Any, c.All) {
		parts = append(parts, s.Condition(part))
	}
	text := strings.Join(parts, s.Say(" and ", "，并且"))
	if len(c.Any) > 0 {
		text = strings.Join(parts, s.Say(" or ", "，或者"))
	}
	if c.Device != "" {
		text = s.test(c)
	}
	if c.For != 0 {
		text = s.Say("{1} for {2}", "{1}达{2}", text, s.Duration(c.For.Std()))
	}
	return text
}

func (s Speaker) test(c devices.Condition) string {
	d := s.device(c.Device)
	if d.ID == "" {
		return s.Say("another device is in a certain state", "另一个设备处于某个状态")
	}
	var tests []string
	if len(c.Is) > 0 {
		tests = append(tests, s.State(c.Device, c.Is))
	}
	read := c.Reads(d)
	if c.Above != nil {
		tests = append(tests, s.Say("above {1}", "高于{1}", s.amount(d, read[len(read)-1], *c.Above)))
	}
	if c.Below != nil {
		tests = append(tests, s.Say("below {1}", "低于{1}", s.amount(d, read[len(read)-1], *c.Below)))
	}
	return s.Say("{1} is {2}", "{1}{2}", s.Name(c.Device), s.list(tests, " and ", "且"))
}

// Wish words a request, to follow "to" or 要: "open Lawn for 10 minutes".
func (s Speaker) Wish(req devices.Request) string {
	name, d := s.Name(req.Device), s.device(req.Device)
	flag := req.Set[devices.On].Bool() || req.Set[devices.Open].Bool()
	var wish string
	switch only := req.Set.String(); {
	case req.Action == devices.Dispense:
		wish = s.Say("give {2} from {1}", "让{1}出{2}", name, s.count(float64(req.Portions), "portion", "份"))
	case req.Action == devices.Stop:
		wish = s.Say("stop {1}", "停止{1}", name)
	case only == "locked=true":
		wish = s.Say("lock {1}", "锁上{1}", name)
	case only == "locked=false":
		wish = s.Say("unlock {1}", "打开{1}的锁", name)
	case only == "open=true", only == "position=100" && d.Kind == devices.Cover:
		wish = s.Say("open {1}", "打开{1}", name)
	case only == "open=false", only == "position=0":
		wish = s.Say("close {1}", "关闭{1}", name)
	case len(req.Set) == 1 && flag:
		wish = s.Say("switch {1} on", "打开{1}", name)
	case only == "on=false":
		wish = s.Say("switch {1} off", "关闭{1}", name)
	default:
		wish = s.Say("have {1} {2}", "把{1}调成{2}", name, s.State(req.Device, req.Set))
	}
	if req.For != 0 {
		wish = s.Say("{1} for {2}", "{1}{2}", wish, s.Duration(req.For.Std()))
	}
	return wish
}
