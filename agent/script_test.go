package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/lab/rig/rigtest"
)

const modelHouse = `
home: {timezone: UTC, latitude: 52.5, longitude: 13.4}
devices:
  - {id: lamp, kind: light, area: Hall, driver: {type: tasmota, topic: lamp}}
  - {id: porch, kind: light, area: Porch, driver: {type: tasmota, topic: porch}}
  - {id: shutter, kind: cover, driver: {type: virtual, state: {position: 0}}}
  - {id: valve, kind: valve, driver: {type: tasmota, topic: valve}, safety: {max_on: 30m}}
  - {id: feeder, kind: dispenser, driver: {type: gpio, pin: GPIO5, counter_pin: GPIO6}, safety: {range: {portions: [1, 2]}}}
  - {id: leak, kind: sensor, class: leak, driver: {type: zigbee2mqtt, topic: leak}}
trips:
  - {id: leak, when: {device: leak, is: {value: true}}, stop: [valve]}
`

var unattended = devices.Caller{Name: "night", Role: devices.Agent, Mode: devices.ModeUnattended}

// move is one answer of a scripted server.
type move func(w http.ResponseWriter, r *http.Request) error

// script is an OpenAI-compatible server that plays moves in order, and repeats its last.
// Requests for the model "reviewer" take theirs from verdicts.
type script struct {
	*rigtest.House
	mu              sync.Mutex
	moves, verdicts []move
	heard, reviewed []string
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	moves, heard := &s.moves, &s.heard
	if strings.Contains(string(body), `"model":"reviewer"`) {
		moves, heard = &s.verdicts, &s.reviewed
	}
	next := (*moves)[0]
	if *heard = append(*heard, string(body)); len(*moves) > 1 {
		*moves = (*moves)[1:]
	}
	s.mu.Unlock()
	w := httptest.NewRecorder()
	if err := next(w, r); err != nil {
		return nil, err
	}
	return w.Result(), nil
}

// withModel runs a test on modelHouse, with more lines in its llm section.
func withModel(t *testing.T, llm string, test func(t *testing.T, s *script)) {
	t.Helper()
	withModelIn(t, fmt.Sprintf("llm: {base_url: \"http://model.invalid/v1\", model: scripted, %s}%s", llm, modelHouse), test)
}

func withModelIn(t *testing.T, yaml string, test func(t *testing.T, s *script)) {
	t.Helper()
	rigtest.RunStopped(t, yaml, func(t *testing.T, h *rigtest.House) {
		s := &script{House: h}
		h.Options.ModelTransport = s
		h.Up()
		test(t, s)
	})
}

func (s *script) plays(moves ...move) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.moves, s.heard = moves, nil
}

func (s *script) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.heard
}

// ask has the model take the owner's sentence, and checks the outcome.
func (s *script) ask(text string, want agent.Outcome, moves ...move) agent.Result {
	s.T.Helper()
	return s.askAs(rigtest.Owner, agent.Ask{Text: text, Engine: agent.Model}, want, moves...)
}

func (s *script) askAs(c devices.Caller, ask agent.Ask, want agent.Outcome, moves ...move) agent.Result {
	s.T.Helper()
	s.plays(moves...)
	result, err := s.Hub.Agent.Ask(context.Background(), c, ask)
	s.Must(err)
	if result.Outcome != want {
		s.T.Fatalf("%q ended as %s, want %s: %s\n%s", ask.Text, result.Outcome, want, result.Reply, s.transcript(result.ID))
	}
	return result
}

func (s *script) transcript(id string) string {
	task, _ := s.Hub.Agent.Task(rigtest.Owner, id)
	var text strings.Builder
	for _, step := range task.Steps {
		fmt.Fprintf(&text, "%s: %s\n", step.Kind, step.Text)
	}
	return text.String()
}

// stands checks a task once everything has come to rest.
func (s *script) stands(id string, want agent.Outcome) agent.Task {
	s.T.Helper()
	s.Pass(20 * time.Second)
	task, err := s.Hub.Agent.Task(rigtest.Owner, id)
	s.Must(err)
	if task.Outcome != want {
		s.T.Fatalf("the task is %s, want %s\n%s", task.Outcome, want, s.transcript(id))
	}
	return task
}

func (s *script) decide(approve bool) {
	s.T.Helper()
	waiting := s.Hub.Engine.Approvals(rigtest.Owner)
	if len(waiting) != 1 {
		s.T.Fatalf("%d writes wait, want 1", len(waiting))
	}
	_, err := s.Hub.Engine.Approve(context.Background(), rigtest.Owner, waiting[0].ID, approve)
	s.Must(err)
}

// told checks that the model's latest request holds each text.
func (s *script) told(texts ...string) {
	s.T.Helper()
	heard := s.requests()
	contains(s.T, heard[len(heard)-1], texts...)
}

func (s *script) turns(want int) {
	s.T.Helper()
	if got := len(s.requests()); got != want {
		s.T.Fatalf("the model was asked %d times, want %d", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from %s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in %s", part, text)
		}
	}
}

func quoted(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func answers(status int, body string, header ...string) move {
	return func(w http.ResponseWriter, _ *http.Request) error {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, err := io.WriteString(w, body)
		return err
	}
}

// message is a reply that takes 1,000 tokens in and 100 out.
func message(fields string) move {
	return answers(http.StatusOK, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant",`+fields+`}}],`+
		`"usage":{"prompt_tokens":1000,"completion_tokens":100}}`)
}

func says(text string) move { return message(`"content":` + quoted(text)) }

// calls takes lines like `set_light {"device":"lamp","on":true}`.
func calls(lines ...string) move {
	var list []string
	for _, line := range lines {
		name, arguments, _ := strings.Cut(line, " ")
		list = append(list, fmt.Sprintf(`{"id":"call","type":"function","function":{"name":%q,"arguments":%s}}`, name, quoted(arguments)))
	}
	return message(`"tool_calls":[` + strings.Join(list, ",") + `]`)
}

// finishes takes claims like "lamp on=true".
func finishes(claims ...string) move {
	list := []string{}
	for _, claim := range claims {
		id, state, _ := strings.Cut(claim, " ")
		data, _ := json.Marshal(rigtest.State(state))
		list = append(list, fmt.Sprintf(`{"device":%q,"state":%s}`, id, data))
	}
	return calls(`finish {"claims":[` + strings.Join(list, ",") + `]}`)
}

func drops(http.ResponseWriter, *http.Request) error { return io.ErrUnexpectedEOF }

func hangs(_ http.ResponseWriter, r *http.Request) error {
	<-r.Context().Done()
	return r.Context().Err()
}

// after lets something happen in the house while the model thinks.
func after(happens func(), then move) move {
	return func(w http.ResponseWriter, r *http.Request) error {
		happens()
		return then(w, r)
	}
}

var (
	lampOn    = calls(`set_light {"device":"lamp","on":true}`)
	lampOff   = calls(`set_light {"device":"lamp","on":false}`)
	porchOn   = calls(`set_light {"device":"porch","on":true}`)
	openValve = calls(`set_valve {"device":"valve","open":true,"for":"10m"}`)
	feed      = calls(`dispense {"device":"feeder","portions":1}`)
)
