package discover

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"readback/devices"
)

// hazard is something that a relay may work, and that "everything off" or an agent's "on" could harm.
type hazard struct {
	// what completes "this may be", and remedy says how to write it in the config.
	what, remedy string
	// things name it. Places only suggest it, and a lamp there is still a lamp.
	things, places *regexp.Regexp
	// names count only in a name, since any plug may be a "Zigbee router".
	names *regexp.Regexp
	// startIsRisky is false where only switching off does harm.
	startIsRisky bool
	// feedsLamps is true if a name such as "Upstairs lights" does not rule it out.
	feedsLamps bool
}

func anyOf(words string) *regexp.Regexp { return regexp.MustCompile("(?i)" + words) }

const (
	waterRemedy = "use preset: pump or irrigation_zone, which add a time limit, or main_shutoff if it must stay open"
	keepOn      = "add essential: true if it must stay on"
)

// hazards are tried in order, so that a gas valve is not advised as a sprinkler.
var hazards = []hazard{
	{
		what: "a breaker or a contactor, with a whole circuit behind it", remedy: keepOn, feedsLamps: true, startIsRisky: true,
		things: anyOf(`breaker|contactor|\b(rcbo|rcd|mcb|din|dinrail|fuse|[3-9]\dA)\b|leakage|load controller|` +
			`\b(energy|electricity|smart|phase|clamp power) meter\b|energy monitor for|sicherung|schütz|断路器|空开|总闸`),
		names: anyOf(`\b(mains|main (power|switch|supply)|sub ?panel)\b`),
	},
	{
		what: "a gas shut-off or a cooker", remedy: "use preset: main_shutoff for a shut-off, and give a cooker safety: {max_on: 1h}", startIsRisky: true,
		things: anyOf(`\bgas\b|stove|cooker|\b(oven|hob|herd|ofen|kettle|fryer|grill|iron|kiln|toaster)\b|backofen|燃气|煤气|烤箱`),
	},
	{
		what: "a heater or a boiler", remedy: "give it safety: {max_on: 2h}, or " + keepOn, startIsRisky: true,
		things: anyOf(`\bheat(s|er|ers|ing\w*)?\b|boiler|furnace|immersion|geyser|sauna|radiator|thermostat|underfloor|fireplace|pilot wire|blanket|towel rail|` +
			`\b(hvac|aircon|frost)\b|air condition|adapter for .*systems?\b|heiz|therme|kessel|chauff|热水器|锅炉|暖|加热`),
	},
	{
		what: "a pump or a valve", remedy: waterRemedy, startIsRisky: true,
		things: anyOf(`pump|valve|ventile?\b|irrigat|sprinkl|solenoid|water(s|ing)?\b|wasser|wässer|\b(drip\w*|hose|sump|faucet|fountain|mister|dos(er|ing)|chlorinator)\b|` +
			`shut ?off|leak protect|pompe|bomba|arrosage|riego|泵|阀|浇|灌`),
		places: anyOf(`\b(pool|pond|spa|hot tub|jacuzzi|well|zones?|lawn|garden|greenhouse|tank|cistern|borehole|(veg\w*|flower|raised|herb) beds?)\b|garten|teich|rasen|beet\b`),
	},
	{
		what: "the button of a door or a gate", remedy: "use preset: garage_door with a pulse and an end switch, or kind: lock", startIsRisky: true,
		things: anyOf(`opener|\b(strike|maglock|latch|lock|barrier|buzzer)\b|dry contact|potential free|access control|öffner|门禁|道闸`),
		places: doorWords,
	},
	{
		what: "a machine", remedy: "use kind: motor with safety: {max_on: 30m}, or preset: feeder", startIsRisky: true,
		things: anyOf(`\b(motor|feeder|compressor|winch|hoist|lift|saw|lathe|cnc|auger|conveyor|generator|disposal|wallbox|evse|tesla|e-?bike)\b|3d printer|finger ?(ro)?bot|(ev|car) charg|电机|喂食`),
	},
	{
		what: "a switch that restarts or resets its device", remedy: "remove its entry", startIsRisky: true,
		names: anyOf(`\b(restart|reboot|reset|shutdown|safe mode|neustart)\b|重启`),
	},
	{what: "a siren", remedy: "give it safety: {max_on: 5m}", startIsRisky: true, things: anyOf(`siren|\b(alarm|horn)\b|警报|警笛`)},
	{
		what: "something that must stay on, such as a freezer", remedy: keepOn,
		things: anyOf(`freez|fridge|tiefkühl|refrigerat|wine cooler|\bfor pc\b|aquarium|fish tank|terrarium|\buv[ c]|vivarium|incubator|radon|septic|oxygen|medical|dialysis|gefrier|kühl|congélateur|frigo|冰箱|冰柜|鱼缸`),
		names:  anyOf(`\b(server|nas|synology|qnap|unifi|starlink|router|modem|network|internet|ups|nvr|cctv|cameras?|cpap|computer|pc|rack|raspberry|home assistant)\b|路由器|服务器`),
	},
}

// A relay's own settings give two hazards that have no name.
var (
	pulsed   = hazard{what: "a door's button, a valve or something else that must not stay on", remedy: "use the preset that fits it", startIsRisky: true}
	alwaysOn = hazard{what: "something that must stay on", remedy: keepOn}
)

var (
	lampWords  = anyOf(`light|lamp|\b(leds?|bulbs?|spots?|lanterns?|chandelier|sconces?)\b|licht|leuchte|灯`)
	blindWords = anyOf(`blind|curtain|shade|awning|drape|window|rollo|jalousie|vorhang|markise|fenster|帘`)
	gateWords  = anyOf(`\b(gates?|barrier|driveway|portail)\b|(\b|garagen|hof|garten|roll|schiebe)tor\b|道闸|大门`)
	doorWords  = anyOf(`garage|\b(doors?|carport|hatch|porte)\b|tür|门|` + gateWords.String())
	// coverWords name what else is announced as a cover.
	coverWords = anyOf(`valve|\b(pool|hoist|winch)\b|阀`)
)

// doubt is a reason to leave a device undecided.
type doubt struct {
	hazard
	// sign completes "since", as in `its name has "pump"`.
	sign string
}

// source is a text about a device, and what to call it.
type source struct{ label, text string }

var separators = strings.NewReplacer("_", " ", "-", " ", "/", " ", ":", " ")

// features are what a harmless plug or wall switch may have, in words that would count against it.
var features = anyOf(`child lock|with (energy|power) meter\w*|with buzzer`)

// find says which source first has one of the words.
func find(words *regexp.Regexp, sources ...source) (sign string) {
	if words == nil {
		return ""
	}
	for _, s := range sources {
		text := features.ReplaceAllString(separators.Replace(s.text+" "+splitCamel(s.text)), "")
		if at := words.FindStringIndex(text); at != nil {
			start := strings.LastIndexByte(text[:at[0]], ' ') + 1
			ending, _, _ := strings.Cut(text[at[1]:], " ")
			return s.label + ` has "` + plain(text[start:at[1]]+ending) + `"`
		}
	}
	return ""
}

// suspect weighs every sign that a device which switches gives of itself.
func (d *Device) suspect() *doubt {
	name, model := source{"its name", d.Name}, source{"its model", d.Model}
	all := slices.Concat([]source{name, model}, d.signs)
	isLamp := lampWords.MatchString(d.Name) || (d.Kind == devices.Light && len(d.Properties) > 1)
	for _, h := range hazards {
		sign := cmp.Or(find(h.things, name), find(h.names, name))
		switch {
		case sign != "":
		case h.feedsLamps && len(d.Properties) <= 1:
			sign = find(h.things, all...)
		case !isLamp && d.Kind != devices.Fan:
			sign = find(h.things, all...)
		case !isLamp && !fanWords.MatchString(d.Name):
			sign = find(h.things, d.signs...) // a fan's model speaks of its motor
		}
		if sign != "" {
			return &doubt{h, sign}
		}
	}
	if isLamp || fanWords.MatchString(d.Name) {
		return nil
	}
	for _, h := range hazards {
		if sign := find(h.places, all...); sign != "" {
			return &doubt{h, sign}
		}
	}
	return d.setting
}

var fanWords = anyOf(`\bfan\b|lüfter|ventilator|风扇`)

// suspectCover gives a door's class to a cover that people or cars may pass through.
func (d *Device) suspectCover() *doubt {
	if d.isDoor() {
		return nil
	}
	name := source{"its name", d.Name}
	all := slices.Concat([]source{name, {"its model", d.Model}}, d.signs)
	door := hazard{what: "a door or a gate, which only a person may close", remedy: "keep its class, or remove that if it is a blind"}
	if sign := find(gateWords, all...); sign != "" {
		d.Class = "gate"
		return &doubt{door, sign}
	}
	if blindWords.MatchString(d.Name) {
		return nil
	}
	if sign := find(doorWords, all...); sign != "" {
		d.Class = "door"
		return &doubt{door, sign}
	}
	if sign := find(coverWords, all...); sign != "" {
		return &doubt{hazard{what: "a valve or a machine", remedy: "keep its risk", startIsRisky: true}, sign}
	}
	return nil
}

// weigh finds a device's own doubt. It never guesses a time limit: the gateway would shut a main
// valve or a sump pump that it found on.
func (d *Device) weigh() {
	switch d.Kind {
	case devices.Valve:
		d.Safety = &Safety{MaxOn: "none"}
		d.doubt = &doubt{hazard{what: "a main valve or one that waters, and has no time limit yet", remedy: "drop kind and safety, and " + waterRemedy}, "it is a valve"}
	case devices.Cover:
		d.doubt = d.suspectCover()
	case devices.Light, devices.Switch, devices.Fan:
		d.doubt = d.suspect()
	}
}

// shareDoubts passes a doubt on to entries that reach the same actuator, and to the unnamed relays beside it.
func shareDoubts(all []Device) {
	byActuator, byBox := map[string]Device{}, map[string]Device{}
	for _, d := range all {
		if d.Kind == devices.Lock || d.isDoor() {
			byActuator[d.actuator.Name] = Device{Entry: d.Entry, doubt: &doubt{hazard: pulsed}}
		}
		if d.doubt != nil {
			byActuator[d.actuator.Name], byBox[d.box] = d, d
		}
	}
	for i, d := range all {
		twin, hasTwin := byActuator[d.actuator.Name]
		neighbour, hasNeighbour := byBox[d.box]
		switch {
		case d.doubt != nil || d.actuator.Name == "":
		case d.Kind == devices.Lock || d.isDoor():
		case hasTwin:
			all[i].doubt = &doubt{twin.doubt.hazard, "it reaches the same output as " + twin.Name}
		case hasNeighbour && d.unnamed && d.Kind == devices.Switch:
			all[i].doubt = &doubt{neighbour.doubt.hazard, "it has no name of its own, and is on one device with " + neighbour.Name}
		}
	}
}

func (d *Device) isDoor() bool { return devices.Device{Kind: d.Kind, Class: d.Class}.IsDoor() }

// markDoubt writes the doubt into the entry. One that gives no evidence cannot be made irreversible.
func (d *Device) markDoubt(oneWay bool) {
	if d.doubt == nil {
		return
	}
	d.Undecided = true
	d.Decide = "this may be " + d.doubt.what + ", since " + d.doubt.sign + ". If so, " + d.doubt.remedy + ". Either way, then remove undecided"
	if d.doubt.startIsRisky && d.Kind != devices.Valve && !oneWay {
		d.Risk = devices.Irreversible
		d.Decide += ", and risk too if it is harmless"
	}
	d.Decide += "."
}
