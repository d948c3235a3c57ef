package discover_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"readback/drivers"
	"readback/internal/config"
	"readback/internal/lab/membroker"
	"readback/internal/lab/rig/rigtest"
	"readback/internal/setup/discover"
)

var update = flag.Bool("update", false, "write testdata/found.yaml anew")

// announcements reads lines of a topic, a space and a payload.
func announcements(t testing.TB) (list []drivers.Message) {
	for line := range strings.Lines(readFile(t, "testdata/announcements.txt")) {
		if topic, payload, ok := strings.Cut(strings.TrimSpace(line), " "); ok && topic != "#" {
			list = append(list, drivers.Message{Topic: topic, Payload: []byte(payload)})
		}
	}
	return list
}

func readFile(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var tasmotaQuestion = regexp.MustCompile(`/(PulseTime\d+|PowerOnState)$`)

// scan retains the messages. Those under "answer/" are results, as in answer/PREFIX/METHOD or answer/cmnd/TOPIC/COMMAND.
func scan(t *testing.T, messages []drivers.Message, opts discover.Options) (result discover.Result) {
	synctest.Test(t, func(t *testing.T) {
		bus, answers := membroker.New(), map[string][]byte{}
		defer bus.Close()
		for _, m := range messages {
			if name, ok := strings.CutPrefix(m.Topic, "answer/"); ok {
				answers[name] = m.Payload
			} else {
				_ = bus.Send(m.Topic, m.Payload, true)
			}
		}
		synctest.Wait()
		bus.Subscribe("#", func(m drivers.Message) {
			var call struct {
				ID          int
				Src, Method string
			}
			_ = json.Unmarshal(m.Payload, &call)
			switch asked := m.Topic + " " + string(m.Payload); {
			case m.Retained || strings.HasPrefix(m.Topic, "readback-") || asked == "shellies/command announce" || asked == "shellies/command update":
			case len(m.Payload) == 0 && tasmotaQuestion.MatchString(m.Topic):
				_ = bus.Send(strings.Replace(path.Dir(m.Topic), "cmnd", "stat", 1)+"/RESULT", answers[m.Topic], false)
			case path.Base(m.Topic) == "RESULT":
			case !strings.HasPrefix(call.Method, "Shelly.Get"):
				t.Errorf("the scan sent %s", asked)
			default:
				_ = bus.Send(call.Src+"/rpc", fmt.Appendf(nil, `{"id":%d,"result":%s}`, call.ID, answers[strings.TrimSuffix(m.Topic, "rpc")+call.Method]), false)
			}
		})
		opts.Wait = time.Second
		var err error
		if result, err = discover.Scan(t.Context(), bus, opts); err != nil {
			t.Fatal(err)
		}
	})
	return result
}

func parse(t *testing.T, yaml string) *config.Config {
	cfg, err := config.Parse("gateway.yaml", []byte(yaml), config.Options{})
	if err != nil {
		t.Fatalf("%v in:\n%s", err, yaml)
	}
	return cfg
}

func TestAnnouncementsBecomeConfig(t *testing.T) {
	got := scan(t, announcements(t), discover.Options{}).YAML()
	if *update {
		if err := os.WriteFile("testdata/found.yaml", []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want := readFile(t, "testdata/found.yaml"); got != want {
		t.Errorf("the config differs from testdata/found.yaml:\n%s", got)
	}
	known := parse(t, got).House.Units
	if again := scan(t, announcements(t), discover.Options{Known: known}); len(again.Devices) > 0 {
		t.Errorf("a second scan offers these again:\n%s", again.YAML())
	}
}

func TestATasmotaThatDoesNotAnnounceItselfIsNamed(t *testing.T) {
	var messages []drivers.Message
	for _, topic := range []string{"shed", "Porch"} {
		messages = append(messages, drivers.Message{Topic: "tele/" + topic + "/LWT", Payload: []byte("Online"), Retained: true})
	}
	known := parse(t, "devices: [{id: porch, kind: light, driver: {type: tasmota, topic: Porch}}]").House.Units
	if left := scan(t, messages, discover.Options{Known: known}).Skipped; len(left) != 1 || left[0].What != "shed" {
		t.Errorf("left out: %+v", left)
	}
}

func TestTheFoundConfigMovesNothingThatItFindsRunning(t *testing.T) {
	rigtest.RunStopped(t, readFile(t, "testdata/found.yaml"), func(t *testing.T, h *rigtest.House) {
		moments := map[string]int{}
		for _, body := range h.House.Bodies() {
			if power := body.Device.Kind.Power(); power != "" {
				body.Press(rigtest.State(string(power) + "=true"))
				moments[body.Device.ID] = len(body.History())
			}
		}
		h.Up()
		h.Pass(5 * time.Minute)
		h.Crash()
		h.Pass(5 * time.Minute)
		h.Must(h.Stop())
		for id, before := range moments {
			if history := h.Body(id).History(); len(history) != before {
				t.Errorf("%s went to %s", id, history[len(history)-1].State)
			}
		}
	})
}

// FuzzMessages holds that whatever is announced, what is printed is a valid config with those very devices.
func FuzzMessages(f *testing.F) {
	seeds := announcements(f)
	for i, m := range seeds {
		f.Add(uint8(i), m.Payload)
	}
	f.Fuzz(func(t *testing.T, index uint8, payload []byte) {
		i := int(index) % len(seeds)
		messages := []drivers.Message{seeds[max(i-1, 0)], {Topic: "home/pump/online", Payload: []byte("true")}, {Topic: seeds[i].Topic, Payload: payload}}
		result := scan(t, messages, discover.Options{})
		if units := parse(t, result.YAML()).House.Units; len(units) != len(result.Devices) {
			t.Fatalf("%d devices were found, and the config has %d", len(result.Devices), len(units))
		}
	})
}
