package mqtt_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const (
	zwaveTopics = `type: mqtt, command_topic: z/4/targetValue/set, state_topic: z/4/currentValue, path: value`
	zwavePoll   = `, zwave: {api: z/api, node: 4, command_class: 37, property: currentValue}`
	zwaveSwitch = zwaveTopics + `, values: {true: true, false: false}`
	zwaveDimmer = zwaveTopics + zwavePoll + `, values: {true: 255, false: 0}, properties: {brightness: {path: value, range: [0, 99]}}`
	cwwwLamp    = `type: mqtt, command_topic: a/set, state_topic: a, key: state, path: state, kelvin: [2700, 6500], gamma: 2.8`
)

func house(kind, driver string) string {
	return "devices: [{id: a, " + kind + ", driver: {" + driver + "}}]"
}

// hears has the gateway hear a live message, and returns what it then knows.
func hears(h *rigtest.House, topic, payload string) devices.Status {
	h.Must(h.Bus.Send(topic, []byte(payload), false))
	h.Pass(100 * time.Millisecond)
	s, err := h.Hub.Engine.Device(rigtest.Owner, "a")
	h.Must(err)
	return s
}

func TestAZWaveEchoNeverVerifies(t *testing.T) {
	rigtest.Run(t, house("kind: switch", zwaveSwitch+zwavePoll), func(_ *testing.T, h *rigtest.House) {
		h.Write("a on=true", devices.Verified)
		h.Body("a").SetFault(simulators.Stuck, true)
		h.Write("a on=false", devices.Failed)
		h.Body("a").SetFault(simulators.Mute, true)
		h.Write("a on=false", devices.Unknown)
	})
	for _, kind := range []string{"kind: switch", "kind: switch, risk: irreversible"} { // these name no value to poll
		rigtest.Run(t, house(kind, zwaveSwitch), func(_ *testing.T, h *rigtest.House) { h.Write("a on=true", devices.Unknown) })
	}
}

func TestAZWaveDimmerIsSetByOneNumberAndSeldomPolled(t *testing.T) {
	rigtest.Run(t, house("kind: light", zwaveDimmer), func(t *testing.T, h *rigtest.House) {
		for level := 1; level <= 100; level += 7 {
			h.Write("a brightness="+strconv.Itoa(level), devices.Verified)
		}
		h.Write("a brightness=30", devices.Verified)
		h.Write("a on=false", devices.Verified)
		h.Write("a on=true", devices.Verified)
		h.Truly("a on=true brightness=30")
		h.Pass(time.Minute)
		polls := 0
		defer h.Bus.Subscribe("z/api/pollValue/set", func(drivers.Message) { polls++ })()
		if h.Pass(time.Hour); polls != 2 {
			t.Errorf("it was polled %d times in an hour", polls)
		}
	})
}

func TestEveryWillCounts(t *testing.T) {
	const wills = `, availability: {state_topic: node}, depends_on: [{state_topic: bridge}, {state_topic: radio}]`
	for _, topic := range []string{"node", "bridge", "radio"} {
		rigtest.Run(t, house("kind: switch", "type: mqtt, command_topic: a/set, state_topic: a"+wills), func(t *testing.T, h *rigtest.House) {
			hears(h, topic, "offline")
			for _, other := range []string{"node", "bridge", "radio"} {
				if other != topic && hears(h, other, "online").Available {
					t.Errorf("it is available while %s is offline", topic)
				}
			}
			if !hears(h, topic, "online").Available {
				t.Errorf("it did not come back with %s", topic)
			}
		})
	}
}

func TestAValveThatReportsAPositionIsOpenAndIsShut(t *testing.T) {
	const driver = `type: mqtt, command_topic: a/set, state_topic: a, values: {true: 100, false: 0}`
	rigtest.Run(t, house("kind: valve, safety: {max_on: 3s}", driver+", properties: {position: {}}"), func(_ *testing.T, h *rigtest.House) {
		h.Body("a").Press(rigtest.State("open=true position=60"))
		h.Pass(5 * time.Second)
		h.Truly("a open=false")
		h.Write("a position=40", devices.Verified)
		h.Truly("a open=true position=40")
	})
	for _, position := range []string{"", ", properties: {position: {}}"} {
		rigtest.Run(t, house("kind: valve, safety: {max_on: none}", driver+position), func(t *testing.T, h *rigtest.House) {
			for _, c := range [][2]string{
				{"60", "true"}, {"0.0", "false"}, {`{"state":"open","position":1}`, "true"}, {"closed", "false"}, {`{"position":100}`, "true"},
			} {
				if s := hears(h, "a", c[0]); s.State[devices.Open].String() != c[1] || !s.Evidence.Verifies() {
					t.Errorf("after %s it is %s, %s", c[0], s.State, s.Evidence)
				}
			}
		})
	}
}

func TestAReportThatCannotBeReadEndsWhatWasKnown(t *testing.T) {
	for payload, ends := range map[string]bool{`{"out":{"on":"?"}}`: true, `{"out":{"on":null}}`: true, `7`: true, `{"out`: true, `{"rssi":-60}`: false} {
		rigtest.Run(t, house("kind: switch", "type: mqtt, command_topic: a/set, state_topic: a, path: out.on"), func(t *testing.T, h *rigtest.House) {
			h.Write("a on=true", devices.Verified)
			if s := hears(h, "a", payload); s.Evidence.Verifies() == ends {
				t.Errorf("after %s its state is %s", payload, s.Evidence)
			}
		})
	}
}

func TestAStopThatAlsoMovesIsDropped(t *testing.T) {
	for rest, stops := range map[string]bool{
		`values: {100: go, 0: back}, stop: {payload: halt}`:                    true,
		`values: {100: go, 0: back}, stop: {payload: GO}`:                      false,
		`values: {100: go, 0: back}, stop: {topic: other, payload: go}`:        true,
		`key: do, values: {100: go, 0: back}, stop: {payload: '{"do": "go"}'}`: false,
		`stop: {topic: other, payload: up}`:                                    false,
		`stop: {payload: 50}`:                                                  false,
		`range: [0, 99], stop: {payload: 253}`:                                 true,
	} {
		cfg, err := parse("kind: cover, driver: {type: mqtt, command_topic: c, state_topic: s, " + rest + "}")
		if err != nil || cfg.House.Units[0].Device.Can(devices.Stop) != stops {
			t.Errorf("%s: %v, want a stop: %v", rest, err, stops)
		}
	}
}

func TestAFanIsComparedInItsOwnSteps(t *testing.T) {
	const driver = `type: mqtt, command_topic: a/set, state_topic: a, read: {topic: a/get}, properties: {speed: {command_topic: s/set, state_topic: s, range: [0, 3]}}`
	rigtest.Run(t, house("kind: fan", driver), func(t *testing.T, h *rigtest.House) {
		for _, c := range [][2]string{{"5", "33"}, {"90", "100"}, {"50", "67"}} {
			h.Write("a speed="+c[0], devices.Verified)
			if truly := h.Body("a").Truth()[devices.Speed].String(); truly != c[1] {
				t.Errorf("speed %s is truly %s, want %s", c[0], truly, c[1])
			}
		}
		h.Body("a").SetFault(simulators.Stuck, true)
		h.Write("a speed=40", devices.Failed)
	})
}

func TestATwoChannelWhiteIsConfirmedFromItsChannels(t *testing.T) {
	rigtest.Run(t, house("kind: light, properties: [color_temp]", cwwwLamp), func(t *testing.T, h *rigtest.House) {
		for kelvin := 2700; kelvin <= 6500; kelvin += 190 {
			h.Write("a color_temp="+strconv.Itoa(kelvin), devices.Verified)
		}
		h.Body("a").SetFault(simulators.Stuck, true)
		h.Write("a color_temp=3000", devices.Unknown)
	})
	unranged, _, _ := strings.Cut(cwwwLamp, ", kelvin")
	rigtest.Run(t, house("kind: light, properties: [color_temp]", unranged), func(t *testing.T, h *rigtest.House) {
		before := hears(h, "a", `{"state":"ON"}`).State[devices.ColorTemp]
		if s := hears(h, "a", `{"state":"ON","color_mode":"cwww","color":{"c":255,"w":9}}`); s.State[devices.ColorTemp].Number() > before.Number() {
			t.Errorf("without its range, the channels were read as %s", s.State)
		}
	})
}
