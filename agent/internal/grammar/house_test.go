package grammar

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"readback/devices"
)

// home makes devices of lines like "id | Name, Alias | kind class | Area, Floor | properties and flags".
func home(text string) []devices.Status {
	var list []devices.Status
	for line := range strings.Lines(strings.TrimSpace(text)) {
		cells := strings.Split(line, "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		names := strings.Split(cells[1], ", ")
		kind, class, _ := strings.Cut(cells[2], " ")
		area, floor, _ := strings.Cut(cells[3], ", ")
		d := devices.Device{ID: cells[0], Name: names[0], Aliases: names[1:], Kind: devices.Kind(kind), Class: class, Area: area, Floor: floor}
		d.Properties, d.Risk = slices.Clip(d.Kind.Specs()[:min(1, len(d.Kind.Specs()))]), d.DefaultRisk()
		for word := range strings.FieldsSeq(cells[4]) {
			switch word {
			case "essential":
				d.Essential = true
			case "kept":
				d.Kept = true
			case "heats":
				d.Properties[1].Choices = []string{devices.HVACOff, devices.HVACHeat}
			case "boolean":
				d.Properties[0].Type = devices.TypeBool
			case "stop", "dispense":
				d.Actions = append(d.Actions, devices.Action(word))
			default:
				if err := d.Add(devices.Property(word)); err != nil {
					panic(err)
				}
			}
		}
		list = append(list, devices.Status{Device: d})
	}
	return list
}

var cottage = home(`
kitchen  | Kitchen light      | light             | Kitchen, Downstairs     | brightness
counter  | Counter strip      | light             | Kitchen, Downstairs     |
kettle   | Kettle             | switch            | Kitchen, Downstairs     |
freezer  | Freezer            | switch            | Kitchen, Downstairs     | essential
feeder   | Cat feeder         | dispenser feeder  | Kitchen, Downstairs     | dispense
living   | Living room light  | light             | Living room, Downstairs | brightness color color_temp
blinds   | Blinds             | cover blind       | Living room, Downstairs | stop
plug     | TV plug            | switch outlet     | Living room, Downstairs |
music    | Music room light   | light             | Music room, Downstairs  | brightness
bedroom  | Bedroom light      | light             | Bedroom, Upstairs       | brightness color
fan      | Bedroom fan        | fan               | Bedroom, Upstairs       | speed
warmth   | Thermometer        | sensor temperature | Bedroom, Upstairs      |
desk     | Desk lamp          | light             | Office, Upstairs        | brightness
office   | Office ceiling     | light             | Office, Upstairs        |
porch    | Porch light        | light             | Porch                   |
front    | Front door         | lock              | Porch                   |
back     | Back door          | lock              |                         |
garage   | Garage door        | cover garage      | Garage                  |
lawn     | Lawn               | valve irrigation  | Garden                  |
beds     | Flower beds        | valve irrigation  | Garden                  |
pump     | Pump               | motor pump        | Garden                  | speed direction
main     | Main water         | valve main        | Cellar                  | essential
leak     | Leak sensor        | sensor leak       | Cellar                  | boolean
`)

var flat = home(`
ceiling | 客厅吸顶灯 | light        | 客厅, 一楼 | brightness color color_temp
strip   | 电视灯带   | light        | 客厅, 一楼 | brightness color
curtain | 客厅窗帘   | cover curtain | 客厅, 一楼 | stop
socket  | 智能插座   | switch outlet | 客厅, 一楼 |
master  | 主卧灯     | light        | 主卧, 二楼 | brightness
second  | 次卧灯     | light        | 次卧, 二楼 | brightness
bath    | 卫生间灯   | light        | 卫生间, 二楼 |
heater  | 热水器     | switch       | 卫生间, 二楼 |
door    | 大门       | lock         | 玄关, 一楼 |
valve   | 阳台水阀   | valve        | 阳台, 一楼 |
`)

var lodge = home(`
hall    | Hall thermostat  | thermostat   | Hall        | mode temperature
bed     | Bedroom radiator | thermostat   | Bedroom     | mode temperature heats
office  | Office radiator  | thermostat   | Office      | mode temperature heats
dimmer  | Bedroom light    | light        | Bedroom     | brightness color_temp
lamp    | Office light     | light        | Office      |
fan     | Hall fan         | fan          | Hall        | speed
blind   | Bedroom blind    | cover blind  | Bedroom     | tilt
curtain | Office curtain   | cover curtain | Office     |
outside | Garden thermometer | sensor temperature | Garden |
shed    | Shed heater      | switch       | Shed        |
away    | Away             | switch       |             | kept
bell    | Hall button      | button       | Hall        |
`)

var studio = home(`
stat  | Thermostat | thermostat | Studio  | mode temperature
light | Light      | light      | Kitchen |
`)

var homes = map[string][]devices.Status{"flat": flat, "lodge": lodge, "studio": studio}

// gist is a plan in a few words, like "kitchen,porch on=false; ? front lock". Every device is on at 50.
func gist(plan Plan) string {
	ids := func(list []devices.Device) string {
		var ids []string
		for _, d := range list {
			ids = append(ids, d.ID)
		}
		return strings.Join(ids, ",")
	}
	switch {
	case plan.Undo:
		return "undo"
	case plan.Request != nil:
		r := *plan.Request
		if len(r.Devices) == len(cottage) {
			r.Devices = nil
		}
		words := []string{string(r.Intent), ids(r.Devices), string(r.State), r.Name}
		for _, w := range []*When{r.When, r.Until} {
			if w != nil {
				words = append(words, moment(*w))
			}
		}
		return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
	case plan.EmergencyStop:
		return "emergency"
	case plan.Refusal != nil && plan.Refusal.Reason == Choose:
		return "choose " + ids(plan.Refusal.Devices)
	case plan.Refusal != nil:
		return "no"
	}
	var parts []string
	for _, step := range plan.Steps {
		var words []string
		for _, test := range step.If {
			words = append(words, "if", strings.Join(test.Devices, ","), string(test.State)+":")
		}
		if step.Change == nil {
			if words = append(words, "?", ids(step.Devices)); step.Query != nil {
				words = append(words, tests(step)...)
			}
		} else {
			words = slices.Concat(words, []string{ids(step.Devices)}, requests(step))
		}
		if step.Change == nil && len(step.Devices) > 0 && step.Devices[0].Kind == devices.Thermostat {
			words = append(words, "of", cmp.Or(string(step.Prop), "all"))
		}
		if step.Only != nil {
			words = append(words, "where", string(step.Only.State))
		}
		if step.Until != nil {
			words = append(words, "until", moment(*step.Until))
		}
		if step.At != nil {
			words = append(words, "at", moment(*step.At))
		} else if step.Delay > 0 {
			words = append(words, "in", devices.Duration(step.Delay).String())
		}
		parts = append(parts, strings.Join(words, " "))
	}
	return strings.Join(parts, "; ")
}

// tests leaves out the quantifier of one device, and "all".
func tests(step Step) (words []string) {
	for i, test := range step.Query.Tests {
		if i > 0 {
			words = append(words, map[bool]string{true: "or", false: "and"}[step.Query.Or])
		}
		if len(test.Devices) > 1 && test.Of != "all" && !step.Lists || test.Of == "none" {
			words = append(words, string(test.Of))
		}
		if test.Not {
			words = append(words, "not")
		}
		words = append(words, cmp.Or(string(test.State), "unknowable"))
	}
	return words
}

// moment is a time as it is meant at nine on a Monday morning.
func moment(w When) string {
	now := time.Date(2026, 6, 1, 9, 0, 0, 0, time.UTC)
	switch period, _ := w.Around(now, 1); {
	case w.Sun != "":
		return fmt.Sprint(w.Sun, map[bool]string{true: " repeats"}[w.Repeats])
	case w.IsPast() || (w.Dated && w.Day == 0 && !w.Timed):
		period, _ = w.Around(now, -1)
		fallthrough
	case !w.Timed && w.Part == "":
		return period.From.Format("Mon 15:04") + "-" + period.To.Format("Mon 15:04")
	}
	return w.Next(now, nil).Format("Mon 15:04") + map[bool]string{true: " repeats"}[w.Repeats]
}

func requests(step Step) (distinct []string) {
	for _, d := range step.Devices {
		req, err := step.Change.Request(d, halfway(d))
		if err != nil {
			return []string{err.Error()}
		}
		distinct = addOnce(distinct, req.String())
	}
	return distinct
}

// mansion has 300 devices in 60 rooms.
func mansion() []devices.Status {
	var lines strings.Builder
	for i := range 60 {
		room := fmt.Sprintf("Suite %d", i)
		if i < 3 {
			room = []string{"Living room", "Kitchen", "Bedroom"}[i]
		}
		for j, d := range [][3]string{{"light", "light", "brightness color"}, {"lamp", "light", "brightness"}, {"fan", "fan", "speed"}, {"blinds", "cover blind", ""}, {"plug", "switch", ""}} {
			fmt.Fprintf(&lines, "d%d_%d | %s %s | %s | %s, Floor %d | %s\n", i, j, room, d[0], d[1], room, i/20, d[2])
		}
	}
	return home(lines.String())
}
