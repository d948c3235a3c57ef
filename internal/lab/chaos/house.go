package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// houseDraft is a seed's own house in the making. Its limits are short, so that a run of minutes meets each of them.
type houseDraft struct {
	dice
	devices, budgets, trips []string
	// runners are the valves, motors and time-limited switches that other rules may name.
	runners []runner
	// alarms are conditions on leak sensors. Trips and interlocks draw from the same few.
	alarms  []string
	wirings int
	pins    int
}

type runner struct{ id, on string }

// drawHouse returns the config of a seed's house.
func drawHouse(seed uint64) []byte {
	h := &houseDraft{dice: dice{rand.New(rand.NewPCG(seed, 1))}, pins: 3}
	for _, part := range []struct {
		add         func(id string)
		name        string
		least, most int
	}{
		{h.light, "light", 2, 6}, {h.cover, "cover", 0, 2}, {h.lock, "lock", 0, 1}, {h.door, "door", 0, 2}, {h.feeder, "feeder", 0, 2},
		{h.leakSensor, "leak", 1, 2}, {h.garden, "garden", 0, 1}, {h.heater, "heater", 0, 1}, {h.machine, "machine", 0, 2},
		{h.valve, "valve", 2, 5}, {h.mainValve, "main", 0, 1}, {h.trip, "trip", 1, 2}, {h.thermostat, "heating", 0, 2},
		{h.button, "button", 0, 2}, {h.slats, "slats", 0, 1},
	} {
		for i := range part.least + h.IntN(part.most-part.least+1) {
			part.add(fmt.Sprint(part.name, i+1))
		}
	}
	text := "home: {timezone: Europe/Berlin}\nmatter: {url: server}\n"
	for i, section := range [][]string{h.devices, h.budgets, h.trips} {
		if len(section) > 0 {
			text += []string{"devices", "budgets", "trips"}[i] + ":\n  - " + strings.Join(section, "\n  - ") + "\n"
		}
	}
	return []byte(text)
}

func (h *houseDraft) add(id, format string, args ...any) {
	h.devices = append(h.devices, "{id: "+id+", "+fmt.Sprintf(format, args...)+"}")
}

// maybe returns the text by chance, and otherwise nothing.
func (h *houseDraft) maybe(share float64, format string, args ...any) string {
	if !h.chance(share) {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

// wire draws one of the driver sections, and gives it an address and pins that nothing else has.
func (h *houseDraft) wire(sections ...string) string {
	h.wirings++
	section := strings.ReplaceAll(pick(h.dice, sections), "#", fmt.Sprintf("%02d", h.wirings))
	for strings.Contains(section, "PIN") {
		h.pins++
		section = strings.Replace(section, "PIN", fmt.Sprint("GPIO", h.pins), 1)
	}
	return "driver: {" + section + "}"
}

// The firmware to draw from. A new driver joins these lists.
const (
	tasmota  = "type: tasmota, topic: t#"
	zigbee   = "type: zigbee2mqtt, topic: Room/Device #"
	shelly   = "type: shelly, topic: shellyplus1pm-0a1b#"
	homeKit  = `type: homekit, accessory: "1a:2b:3c:4d:5e:#"`
	espHome  = "type: esphome, host: node#.local, entity: Output"
	sealed   = espHome + ", key: AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
	matter   = "type: matter, node: 1#"
	pin      = "type: gpio, pin: PIN"
	quiet    = "type: mqtt, command_topic: m#/set, state_topic: m#/state"
	askable  = quiet + ", read: {topic: m#/get}"
	timeless = ", timer: false"
	zwave    = "type: mqtt, command_topic: z#/targetValue/set, state_topic: z#/currentValue, path: value, zwave: {api: z/api, node: 1#, command_class: 38, property: currentValue}"
	// byLevel is a valve that is told, and tells, only a position.
	byLevel = askable + ", values: {true: 100, false: 0}, properties: {position: {}}"
)

var (
	dimmers = []string{
		tasmota, zigbee, shelly, homeKit, espHome, matter, tasmota + ", light: channel, relay: 2", tasmota + ", light: white, relay: 2",
		zwave + ", values: {true: 255, false: 0}, properties: {brightness: {path: value, range: [0, 99]}}",
	}
	lamps = []string{tasmota + ", fence: false", zigbee + ", read: get", "type: shelly, topic: shelly1-0A1B#", askable, quiet, pin, zwave + ", values: {true: true, false: false}"}
	// answering relays can be asked, with a timer of their own and without.
	answering = []string{
		tasmota, tasmota + timeless, zigbee, zigbee + " TS011F", zigbee + timeless, shelly, shelly + timeless, pin + ", active_low: true",
		sealed + ", timer: true", espHome + ", domain: switch", espHome + timeless, matter, matter + ", endpoint: 2",
		askable + ", timer: {command_topic: m#/timer/set, state_topic: m#/timer}",
	}
)

func (h *houseDraft) light(id string) {
	switch h.IntN(5) {
	case 2:
		h.add(id, "kind: fan, properties: [on, speed], %s", h.wire(tasmota+", ifan: true", homeKit+", step: 25", espHome+", speeds: 4", matter,
			askable+", properties: {speed: {command_topic: m#/speed/set, state_topic: m#/speed, range: [0, 3]}}"))
	case 0:
		h.add(id, "kind: light, properties: [on, brightness], %s", h.wire(dimmers...))
	case 1:
		h.add(id, "kind: light, properties: [on, brightness, %s], %s", pick(h.dice, []string{"color", "color_temp"}), h.wire(tasmota, zigbee, sealed, matter))
	default:
		h.add(id, "kind: light, %s", h.wire(lamps...))
	}
}

func (h *houseDraft) cover(id string) {
	h.add(id, "kind: cover, verify: {timeout: 10s}, %s", h.wire(
		tasmota, "type: shelly, topic: shellyplus2pm-0a1b#", zigbee+" TS130F", zigbee+" lumi.curtain", espHome, espHome+", stop: true", matter))
}

func (h *houseDraft) thermostat(id string) {
	const radiator = "kind: thermostat, safety: {range: {target: [7, 29]}}, verify: {timeout: 10s}, %s"
	if h.chance(0.3) {
		h.add(id, radiator, h.wire("type: shelly, topic: shellytrv-0A1B#", "type: shelly, topic: shellyblugwg3-0a1b#"))
		return
	}
	const inJSON = askable + ", key: target, path: target"
	h.add(id, "properties: [target, mode, temperature], "+radiator,
		h.wire(inJSON, inJSON+", format: fahrenheit", homeKit, espHome, matter, "type: shelly, topic: shellywalldisplay-0a1b#",
			zigbee, zigbee+" TRVZB", zigbee+", read: get", zigbee+" TS0601, read: reports"))
}

func (h *houseDraft) button(id string) {
	h.add(id, "kind: button, %s", h.wire(zigbee, tasmota, "type: shelly, topic: shellyplusi4-0a1b#", "type: mqtt, topic: m#", homeKit, espHome, matter, pin+", active_low: true"))
}

func (h *houseDraft) slats(id string) {
	h.add(id, "kind: cover, properties: [position, tilt], verify: {timeout: 10s}, %s",
		h.wire(tasmota, "type: shelly, topic: shellyplus2pm-0a1b#", homeKit, espHome, matter, zigbee, zigbee+" TS130F"))
}

func (h *houseDraft) lock(id string) {
	h.add(id, "kind: lock, safety: {rate: %d/1m}, %s", 4+h.IntN(8), h.wire(tasmota, shelly, sealed, matter))
}

func (h *houseDraft) door(id string) {
	h.add(id, "preset: garage_door, verify: {timeout: 8s}, safety: {rate: %d/2m}, %s", 3+h.IntN(6), h.wire(
		"type: gpio, pulse_pin: PIN, active_low: true, closed_pin: PIN, open_pin: PIN, travel: 5s",
		tasmota+", closed_switch: 1, open_switch: 2, travel: 5s"))
}

func (h *houseDraft) feeder(id string) {
	h.add(id, "preset: feeder, verify: {timeout: 15s}, safety: {budget: %d portions/3m}, %s", 4+h.IntN(8),
		h.wire(tasmota+", counter: 1, pulse: 200ms", pin+", counter_pin: PIN"))
}

func (h *houseDraft) leakSensor(id string) {
	h.add(id, "kind: sensor, class: leak, %s", h.wire(zigbee, zigbee, "type: mqtt, state_topic: m#/state", tasmota+", sensor: Switch1", pin, espHome, matter, matter+", sleepy: true"))
	h.alarms = append(h.alarms, fmt.Sprintf("{device: %s, is: {value: true}%s}", id, h.maybe(0.5, ", for: %ds", 2+h.IntN(5))))
}

// limits draws an envelope for something that runs. Its interlocks name what was drawn before it.
func (h *houseDraft) limits() string {
	text := fmt.Sprintf("max_on: %ds", 15+h.IntN(75)) + h.maybe(0.5, ", rate: %d/%dm", 3+h.IntN(6), 1+h.IntN(2)) +
		h.maybe(0.3, ", min_off: %ds", 3+h.IntN(8)) + h.maybe(0.2, ", budget: 1m/3m") + h.maybe(0.1, `, hours: "05:00-22:00"`)
	switch n := h.IntN(10); {
	case n < 3 && len(h.runners) > 0:
		rival := pick(h.dice, h.runners)
		text += fmt.Sprintf(", excludes: [{device: %s, is: {%s: true}}]", rival.id, rival.on)
	case n < 5:
		text += ", excludes: [" + pick(h.dice, h.alarms) + "]"
	}
	return text
}

func (h *houseDraft) valve(id string) {
	h.add(id, "kind: valve, safety: {%s}, %s", h.limits(), h.wire(slices.Concat(answering, []string{homeKit, quiet, quiet, byLevel, shelly + ", component: cb"})...))
	h.runners = append(h.runners, runner{id, "open"})
}

func (h *houseDraft) heater(id string) {
	h.add(id+"_power", "kind: sensor, class: power, %s", h.wire(tasmota, zigbee+" INSPELNING", zigbee+" lumi.plug", espHome, matter))
	h.add(id, "kind: switch, verify: {witness: {device: %s_power, above: 100}}, safety: {%s}, %s", id, h.limits(), h.wire(answering...))
	h.runners = append(h.runners, runner{id, "on"})
}

func (h *houseDraft) machine(id string) {
	switch h.IntN(3) {
	case 0:
		h.add(id, "kind: motor, properties: [on, direction], safety: {max_on: none, rate: 5/1m}, %s", h.wire("type: gpio, forward_pin: PIN, reverse_pin: PIN"))
	case 1:
		h.add(id, "kind: fan, risk: irreversible, properties: [on, speed], safety: {max_on: 45s, range: {speed: [20, 80]}, max_step: {speed: 45}}, %s", h.wire(tasmota))
	default:
		h.add(id, "kind: motor, properties: [on, speed], safety: {max_on: 30s, range: {speed: [10, 70]}}, %s",
			h.wire(askable+", properties: {speed: {command_topic: m#/speed/set, state_topic: m#/speed}}"))
	}
	h.runners = append(h.runners, runner{id, "on"})
}

// garden is zones on one pump, often with a flow meter as their shared witness and budget.
func (h *houseDraft) garden(id string) {
	pump, flow := id+"_pump", id+"_flow"
	witness := h.maybe(0.7, "verify: {witness: {device: %s, above: 1}, settle: 3s}, ", flow)
	var zones, open []string
	for i := range 1 + h.IntN(3) {
		zone := fmt.Sprint(id, "_zone", i+1)
		h.add(zone, "kind: valve, supplied_by: %s, %ssafety: {%s}, %s", pump, witness, h.limits(), h.wire(answering...))
		h.runners = append(h.runners, runner{zone, "open"})
		zones, open = append(zones, zone), append(open, "{device: "+zone+", is: {open: true}}")
	}
	h.add(pump, "kind: motor, safety: {max_on: 1m, rate: 10/2m, requires: [{any: [%s]}]}, %s", strings.Join(open, ", "), h.wire(answering...))
	budget := "limit: 2m/5m"
	if witness != "" {
		h.add(flow, "kind: sensor, class: flow, %s", h.wire(pin+", pulses_per_litre: 450"))
		budget = "limit: 15 L/4m, meter: " + flow
	}
	h.budgets = append(h.budgets, fmt.Sprintf("{devices: [%s], %s}", strings.Join(zones, ", "), budget))
}

func (h *houseDraft) mainValve(id string) {
	h.add(id, "preset: main_shutoff, verify: {timeout: 3s}, safety: {rate: 6/2m}, %s", h.wire(zigbee, tasmota, shelly, sealed, matter))
	h.runners = append(h.runners, runner{id, "open"})
}

func (h *houseDraft) trip(id string) {
	stop := []string{h.runners[len(h.runners)-1].id, pick(h.dice, h.runners).id, pick(h.dice, h.runners).id}
	slices.Sort(stop)
	h.trips = append(h.trips, fmt.Sprintf("{id: %s, when: %s, stop: [%s]}", id, pick(h.dice, h.alarms), strings.Join(slices.Compact(stop), ", ")))
}
