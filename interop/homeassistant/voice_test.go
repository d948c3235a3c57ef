//go:build interop

package homeassistant

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"readback/devices"
	"readback/internal/client"
	"readback/interop/peer"
	"readback/simulators"
)

const voiceHouse = `wyoming: {listen: ":10700", from: [127.0.0.1], rooms: {assist_satellite.hall: Hall}}
devices:
  - {id: hall_light, aliases: [门厅灯], kind: light, area: Hall, driver: {type: tasmota, topic: hall}, verify: {timeout: 20s}}
  - {id: porch_light, kind: light, area: Porch, driver: {type: tasmota, topic: porch}, verify: {timeout: 3s}}
  - {id: garden_valve, kind: valve, driver: {type: tasmota, topic: valve}, safety: {max_on: 30m}, verify: {timeout: 20s}}
`

// installVoice returns a directory with what the conversation, assist_pipeline and wyoming integrations import besides the core.
func installVoice(t *testing.T, python string) string {
	return peer.Cached(t, "homeassistant-voice-"+peer.HomeAssistantRelease, func(dir string) {
		peer.Run(t, dir, filepath.Join(filepath.Dir(python), "uv"), "pip", "install", "-q", "--python", python, "--target", dir, "--no-deps",
			"gazetteer-matcher==1.1.0", "hassil==3.13.1", "home-assistant-intents==2026.12.1", "pymicro-vad==1.0.1", "pyspeex-noise==1.0.2",
			"mutagen==1.48.1", "ha-ffmpeg==3.2.2", "wyoming==1.11.0", "unicode-rbnf>=2.4.1,<3", "async-timeout")
	})
}

type sentence struct {
	Text         string `json:"text"`
	Language     string `json:"language"`
	Satellite    string `json:"satellite"`
	Conversation string `json:"conversation"`
}

// assistant is a running Home Assistant that has the gateway as its conversation agent.
type assistant struct {
	t       *testing.T
	core    *peer.Process
	input   io.Writer
	replies int
}

// say checks the kind of reply, which is action_done, error, or listens for one that keeps the microphone open.
func (a *assistant) say(s sentence, want, phrase string) {
	a.t.Helper()
	s.Language, s.Conversation = cmp.Or(s.Language, "en"), cmp.Or(s.Conversation, "main")
	peer.Must(a.t, json.NewEncoder(a.input).Encode(s))
	a.replies++
	var reply struct {
		Type, Speech string
		Listens      bool
	}
	peer.Eventually(a.t, "a reply to "+s.Text, func() bool {
		replies := strings.Split(a.core.Output(), "REPLY ")
		return len(replies) > a.replies && json.NewDecoder(strings.NewReader(replies[a.replies])).Decode(&reply) == nil
	})
	if reply.Listens {
		reply.Type = "listens"
	}
	if reply.Type != want || !strings.Contains(reply.Speech, phrase) {
		a.t.Fatalf("%q got %+v, want %s with %q", s.Text, reply, want, phrase)
	}
}

func TestHomeAssistantSpeaksOnlyVerifiedReplies(t *testing.T) {
	python, m := peer.HomeAssistant(t), peer.NewMosquitto(t, false)
	packages := installVoice(t, python)
	if !peer.Isolated(t) {
		return
	}
	m.Start()
	s := peer.NewSite(t, m, "readback", voiceHouse)
	s.Up()
	truly := func(id, state string) {
		t.Helper()
		if got := s.Body(id).Truth().String(); got != state {
			t.Fatalf("%s is truly %s, want %s", id, got, state)
		}
	}
	cmd := exec.Command(python, "run_voice.py", t.TempDir())
	cmd.Env = append(os.Environ(), "PYTHONPATH="+packages)
	input, err := cmd.StdinPipe()
	peer.Must(t, err)
	a := &assistant{t: t, core: peer.Start(t, cmd), input: input}
	peer.Eventually(t, "its discovery", func() bool { return strings.Contains(a.core.Output(), "FOUND Readback") })

	a.say(sentence{Text: "Turn on the light.", Satellite: "assist_satellite.hall"}, "action_done", "Hall light is on")
	truly("hall_light", "on=true")
	truly("porch_light", "on=false")
	a.say(sentence{Text: "关掉门厅灯。", Language: "zh-CN"}, "action_done", "门厅灯")
	truly("hall_light", "on=false")

	s.Body("porch_light").SetFault(simulators.Stuck, true)
	a.say(sentence{Text: "Turn on the light.", Conversation: "nowhere"}, "listens", "Which one")
	a.say(sentence{Text: "The porch.", Conversation: "nowhere"}, "error", "still off")
	truly("porch_light", "on=false")

	a.say(sentence{Text: "Open the garden valve."}, "error", "approval")
	a.say(sentence{Text: "Yes."}, "error", "by voice")
	truly("garden_valve", "open=false")
	waiting, err := client.Get[[]devices.Receipt](t.Context(), s.Client, "/v1/approvals")
	if err != nil || len(waiting) != 1 {
		t.Fatal(waiting, err)
	}
	peer.Run(t, "", "env", "READBACK_TOKEN="+s.Client.Token, peer.Gateway(t), "approve", waiting[0].ID, "--config", s.Config)
	truly("garden_valve", "open=true")
	a.say(sentence{Text: "Close the garden valve."}, "action_done", "closed")
	truly("garden_valve", "open=false")

	report, _ := s.Command("doctor").Output() // it may well find fault with the machine
	if !strings.Contains(string(report), `"assist_satellite.hall"`) {
		t.Errorf("the doctor does not name the satellite:\n%s", report)
	}
}
