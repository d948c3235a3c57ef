package catalog_test

import (
	"bytes"
	"context"
	"math"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/internal/catalog"
	"readback/internal/config"
	"readback/reconcile"
)

// everyDecoder has a device for each way in which a driver reads a payload.
const everyDecoder = `devices:
  - {id: t1, kind: light, properties: [brightness, color_temp, color], driver: {type: tasmota, topic: a, fence: false}}
  - {id: t2, kind: cover, driver: {type: tasmota, topic: a}}
  - {id: t3, preset: garage_door, driver: {type: tasmota, topic: a, closed_switch: 1, open_switch: 2}}
  - {id: t4, preset: feeder, driver: {type: tasmota, topic: a, counter: 1}}
  - {id: t6, preset: feeder, unverified: true, driver: {type: tasmota, topic: a}}
  - {id: t5, kind: sensor, class: power, driver: {type: tasmota, topic: a}}
  - {id: z1, kind: light, properties: [brightness, color_temp, color], driver: {type: zigbee2mqtt, topic: a}}
  - {id: z2, kind: light, properties: [brightness, color_temp, color], driver: {type: zigbee2mqtt, topic: a, read: get}}
  - {id: z3, kind: cover, driver: {type: zigbee2mqtt, topic: a}}
  - {id: z4, kind: lock, driver: {type: zigbee2mqtt, topic: a}}
  - {id: z5, kind: sensor, class: power, driver: {type: zigbee2mqtt, topic: a}}
  - {id: z6, kind: sensor, class: leak, driver: {type: zigbee2mqtt, topic: a}}
  - {id: s1, kind: light, properties: [brightness, color_temp, color], driver: {type: shelly, topic: a}}
  - {id: s2, kind: cover, driver: {type: shelly, topic: a}}
  - {id: s3, kind: sensor, class: power, driver: {type: shelly, topic: a}}
  - {id: s4, preset: garage_door, driver: {type: shelly, topic: a, closed_input: 0}}
  - {id: s5, preset: feeder, unverified: true, driver: {type: shelly, topic: a}}
  - {id: g1, kind: light, properties: [brightness, color_temp, color], driver: {type: shelly, topic: a, gen: 1}}
  - {id: g2, kind: cover, driver: {type: shelly, topic: a, gen: 1}}
  - {id: g3, kind: sensor, class: power, driver: {type: shelly, topic: a, gen: 1}}
  - {id: g4, kind: switch, driver: {type: shelly, topic: a, gen: 1}}
  - {id: m1, kind: light, properties: [color_temp, color], driver: {type: mqtt, command_topic: c, state_topic: s, key: state, path: state,
      properties: {brightness: {range: [0, 255]}}, availability: {state_topic: up}, timer: {command_topic: t, state_topic: s, path: left}}}
  - {id: m2, kind: cover, driver: {type: mqtt, command_topic: c, state_topic: s, range: [1, 0], motion: {state_topic: m}, read: {topic: r}}}
  - {id: m3, kind: sensor, driver: {type: mqtt, state_topic: s, path: a.0.b, scale: 10}}
`

// babbler is a bus on which every subscription gets the same payload.
type babbler struct {
	mu       sync.Mutex
	handlers map[string]func(drivers.Message)
	order    []string
	sent     []byte
	ignored  int
}

func (b *babbler) Publish(_ context.Context, _ string, payload []byte) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.sent == nil {
		b.sent = payload
	}
	return nil
}

func (b *babbler) Subscribe(filter string, handle func(drivers.Message)) func() {
	b.handlers[filter], b.order = handle, append(b.order, filter)
	return func() {}
}

func (b *babbler) Ignored(string) { b.ignored++ }

var readKey = regexp.MustCompile(`action_rb\w+`)

// babble writes the key of the open Zigbee read for KEY, so that the payload can answer it.
func (b *babbler) babble(payload []byte, retained bool) {
	b.mu.Lock()
	payload = bytes.ReplaceAll(payload, []byte("KEY"), readKey.Find(b.sent))
	b.mu.Unlock()
	for _, filter := range b.order {
		lasts := []string{""}
		if strings.HasSuffix(filter, "+") {
			lasts = []string{"RESULT", "STATUS10", "STATUS11", "POWER", "LWT", "availability", "state", "color-x"}
		}
		for _, last := range lasts {
			b.handlers[filter](drivers.Message{Topic: strings.TrimSuffix(filter, "+") + last, Payload: payload, Retained: retained})
		}
	}
}

// hear gives a driver a payload in the middle of a read, and returns all that it made of it.
func hear(t *testing.T, u reconcile.Unit, payload []byte, retained bool) (heard []devices.Observation, ignored int) {
	bus := &babbler{handlers: map[string]func(drivers.Message){}}
	driver, err := (&catalog.Env{Bus: bus}).Open(u.Device, u.Wiring)
	if err == nil {
		err = driver.Start(func(obs devices.Observation) { heard = append(heard, obs) })
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = driver.Close() }()
	answer := make(chan devices.Observation)
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		obs, err := driver.Read(ctx)
		if err != nil {
			obs = devices.Observation{}
		}
		answer <- obs
	}()
	synctest.Wait()
	bus.babble(payload, retained)
	read := <-answer
	return append(heard, read), bus.ignored
}

func units(t testing.TB, yaml string) []reconcile.Unit {
	cfg, err := config.Parse("gateway.yaml", []byte(yaml), config.Options{Simulated: true})
	if err != nil {
		t.Fatal(err)
	}
	return cfg.House.Units
}

func FuzzMessages(f *testing.F) {
	for _, seed := range []string{
		`{"StatusSTS":{"POWER":"ON","Dimmer":40,"CT":300,"Color":"20A0FF0000","HSBColor":"200,80,60"}}`,
		`{"StatusSTS":{"POWER1":"OFF","Color":"1,2,3,0,0"},"PulseTime1":{"Set":700},"Var16":"x"}`,
		`{"StatusSNS":{"Shutter1":{"Position":35,"Direction":1},"Switch1":"ON","Switch2":"OFF","COUNTER":{"C1":4},"ENERGY":{"Power":41,"Total":2}}}`,
		`{"KEY":{"onOff":1,"currentPositionLiftPercentage":20,"lockState":2,"activePower":410},"power":41,"water_leak":true,"battery":80}`,
		`{"state":"ON","brightness":120,"color_temp":300,"color":{"x":0.3,"y":0.4,"r":1,"g":2,"b":3},"color_mode":"xy","position":4,"lock_state":"locked","left":3}`,
		`{"config":{"advanced":{"cache_state":false},"devices":{"0x1":{"friendly_name":"a","optimistic":false,"filtered_cache":["("]}}}}`,
		`[{"friendly_name":"a","ieee_address":"0x1","members":[{},{}],"definition":{"exposes":[{"features":[{"property":"state","access":7}]}]}}]`,
		`{"id":1,"result":{"output":true,"brightness":5,"ct":3000,"rgb":[1,2,3],"current_pos":3,"state":"opening","apower":2,"aenergy":{"total":9}}}`,
		`{"method":"NotifyStatus","params":{"rgbcct:0":{"output":false,"mode":"cct"},"input:0":{},"devicepower:0":{"battery":{"percent":3}}}}`,
		`{"ison":true,"mode":"color","gain":50,"red":1,"green":2,"blue":3,"a":[{"b":1e14}]}`,
		`{"id":1,"error":{"code":-105,"message":"no"}}`, `{"id":1,"result":null}`,
		"on", "ON", "stop", "0.5", "-1", "NaN", "1e999", "true", "Offline", "opening", "null", "[", "{",
	} {
		f.Add([]byte(seed), false)
		f.Add([]byte(seed), true)
	}
	all := units(f, everyDecoder)
	f.Fuzz(func(t *testing.T, payload []byte, retained bool) {
		synctest.Test(t, func(t *testing.T) {
			for _, u := range all {
				heard, _ := hear(t, u, payload, retained)
				for _, obs := range heard {
					if retained && obs.Evidence.Verifies() {
						t.Fatalf("%s took a retained message as evidence of %s", u.Device.ID, obs.State)
					}
					for name, value := range obs.State {
						spec, _ := u.Device.Spec(name)
						n := value.Number()
						if spec.Type == "" || value.Type() != spec.Type || math.IsNaN(n) || math.IsInf(n, 0) || (spec.Unit == "%" && (n < 0 || n > 100)) {
							t.Fatalf("%s gave %s=%s", u.Device.ID, name, value)
						}
					}
				}
			}
		})
	})
}

func TestMalformedAndHugePayloadsAreCountedAndIgnored(t *testing.T) {
	huge := `{"state":"ON","water_leak":true,"ison":true,"pad":"` + strings.Repeat("x", drivers.MaxPayload) + `"}`
	for _, u := range units(t, everyDecoder) {
		for _, payload := range []string{`{"state":"ON",`, huge} {
			synctest.Test(t, func(t *testing.T) {
				heard, ignored := hear(t, u, []byte(payload), false)
				if ignored == 0 {
					t.Errorf("%s did not count %.20s", u.Device.ID, payload)
				}
				for _, obs := range heard {
					if len(obs.State) > 0 {
						t.Errorf("%s made %s of %.20s", u.Device.ID, obs.State, payload)
					}
				}
			})
		}
	}
}
