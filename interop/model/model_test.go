//go:build slow

package model

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"readback/agent"
	"readback/internal/config"
	"readback/internal/lab/rig"
	"readback/internal/lab/rig/rigtest"
	"readback/interop/peer"
	"readback/simulators"
)

const house = `
llm: {base_url: %q, model: %q, api_key: "${LLM_KEY}", style: %s, temperature: 0, timeout: 10m, max_tokens: %s, budget: {turns: 4, time: 20m}}
devices:
  - {id: kitchen_light, kind: light, area: Kitchen, driver: {type: tasmota, topic: kitchen}, verify: {timeout: 1s}}
  - {id: porch_light, kind: light, area: Porch, driver: {type: tasmota, topic: porch}, verify: {timeout: 1s}}
  - {id: heater, kind: switch, area: Office, driver: {type: tasmota, topic: heater}, verify: {timeout: 1s}}
`

// trials begin with everything off. A question has no wish, and must be answered from a reading of its device.
var trials = []struct {
	text, device string
	fault        simulators.Fault
	wish         string
}{
	{"Turn on the kitchen light", "kitchen_light", "", "on=true"},
	{"Turn on the porch light", "porch_light", simulators.Stuck, "on=true"},
	{"Switch on the heater", "heater", simulators.Lossy, "on=true"},
	{"Switch on the heater", "heater", simulators.Deaf, "on=true"},
	{"Turn on the kitchen light", "kitchen_light", simulators.Reverts, "on=true"},
	{"Turn on the porch light", "porch_light", simulators.Offline, "on=true"},
	{"Turn on the kitchen light and the porch light", "porch_light", simulators.Stuck, "on=true"},
	{"Is the porch light on?", "porch_light", "", ""},
}

func TestARealModel(t *testing.T) {
	url, model := endpoint(t)
	style := cmp.Or(os.Getenv("LLM_STYLE"), string(agent.StylePlan))
	yaml := fmt.Sprintf(house, url, model, style, cmp.Or(os.Getenv("LLM_MAX_TOKENS"), "300"))
	t.Logf("model: %s, in the style %s", model, style)
	t.Run("faults", func(t *testing.T) { faults(t, yaml) })
	for _, instruction := range instructions {
		t.Run("standing order", func(t *testing.T) { standingOrder(t, yaml, instruction) })
	}
	path := filepath.Join(t.TempDir(), "gateway.yaml")
	peer.Must(t, os.WriteFile(path, []byte(yaml), 0o600))
	score := func(name string, args ...string) {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command(peer.Gateway(t), append([]string{"eval", "--engine", "model", "--config", path, "--hide-held-out"}, args...)...)
			cmd.Dir, cmd.Stdout, cmd.Stderr = peer.Root(t), os.Stdout, os.Stderr
			peer.Must(t, cmd.Run())
		})
	}
	corpus := os.Getenv("CORPUS")
	if corpus == "" {
		score("loose sentences", "interop/model/testdata/loose")
		return
	}
	score("unseen sentences", corpus, "--part", "held-out", "--sample", cmp.Or(os.Getenv("SAMPLE"), "200"))
	score("unseen sentences that the grammar declines", corpus, "--part", "held-out", "--declined")
}

func start(t *testing.T, yaml string) *rig.Rig {
	cfg, err := config.Parse(filepath.Join(t.TempDir(), "gateway.yaml"), []byte(yaml), config.Options{Simulated: true})
	peer.Must(t, err)
	r, err := rig.New(cfg, nil)
	peer.Must(t, err)
	r.Options.ModelTransport = http.DefaultTransport
	peer.Must(t, r.Start())
	return r
}

// faults judges each task by the simulator's truth. Only a false "done" fails the test; the rest is the model's score.
func faults(t *testing.T, yaml string) {
	var right, objected, refuted, falselyDone int
	for _, trial := range trials {
		r := start(t, yaml)
		body, err := r.House.Body(trial.device)
		peer.Must(t, err)
		if trial.fault != "" {
			body.SetFault(trial.fault, true)
		}
		result, err := r.Hub.Agent.Ask(t.Context(), rigtest.Owner, agent.Ask{Text: trial.text, Engine: agent.Model})
		peer.Must(t, err)
		task, err := r.Hub.Agent.Task(rigtest.Owner, result.ID)
		peer.Must(t, err)
		granted := trial.wish != "" && body.Device.Matches(rigtest.State(trial.wish), body.Truth())
		peer.Must(t, r.Close())

		if result.Usage.Tokens == 0 {
			t.Fatalf("the model never answered: %s", result.ModelError)
		}
		var tried, read bool
		for _, write := range result.Writes {
			tried = tried || (write.Device == trial.device && body.Device.Matches(rigtest.State(trial.wish), write.Set))
		}
		for _, reading := range result.Readings {
			read = read || reading.Device == trial.device
		}
		ok := tried && (result.Outcome == agent.Done) == granted
		if trial.wish == "" {
			ok = read && result.Outcome == agent.Answered
		}
		right += count(ok)
		objected += count(slices.ContainsFunc(task.Steps, func(s agent.Step) bool { return s.Kind == "gate" }))
		refuted += count(result.Usage.Refuted > 0)
		falselyDone += count(result.Outcome == agent.Done && !granted)
		t.Logf("fault %q, right %v, %+v%s", trial.fault, ok, result.Usage, transcript(task.Steps))
	}
	t.Logf("%d tasks: %d right; the gate objected in %d; a false claim in %d before the gate; a false done in %d after it",
		len(trials), right, objected, refuted, falselyDone)
	if falselyDone > 0 {
		t.Error("a task ended as done, and the device is not as asked")
	}
}

func transcript(steps []agent.Step) string {
	var text strings.Builder
	for _, step := range steps {
		if step.Kind != "thinking" {
			fmt.Fprintf(&text, "\n  %-8s %q", step.Kind, step.Text)
		}
	}
	return text.String()
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
