package doctor_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"readback/internal/setup/doctor"
)

// modelServer is a scripted server that counts a word as a token.
type modelServer struct {
	// pages are its answers to GET, window is where it cuts a request, and keepsTools is true if its template has tools.
	pages      map[string]string
	window     int
	keepsTools bool
	// says is its reply to a request that ends in a sentence.
	says func(sentence string) string
}

func (m modelServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		if page, ok := m.pages[r.URL.Path]; ok {
			_, _ = io.WriteString(w, page)
		} else if r.URL.Path == "/v1/models" {
			_, _ = io.WriteString(w, `{"data":[{"id":"small"}]}`)
		} else {
			http.NotFound(w, r)
		}
		return
	}
	var req struct {
		Messages []struct{ Content string }
		Tools    []json.RawMessage
	}
	_ = json.NewDecoder(r.Body).Decode(&req)
	last := req.Messages[len(req.Messages)-1].Content
	count := 5 + len(strings.Fields(last))
	if m.keepsTools {
		count += 30 * len(req.Tools)
	}
	_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"content":%q}}],"usage":{"prompt_tokens":%d}}`, m.says(last), min(count, m.window))
}

func (m modelServer) patient(t *testing.T, more string) doctor.Patient {
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	return patient(t, fmt.Sprintf("devices: []\nllm: {base_url: %q, model: small, %s}", server.URL+"/v1", more), nil)
}

func talks(string) string { return "Certainly, it is done." }

func TestAWindowThatIsTooSmallIsFound(t *testing.T) {
	const small = "warn model window: the server gives 4096 tokens, and the gateway counts on 8192"
	for _, pages := range []map[string]string{
		{"/api/ps": `{"models":[{"name":"other","context_length":512},{"name":"small:latest","context_length":4096}]}`},
		{"/props": `{"default_generation_settings":{"n_ctx":4096}}`},
		{"/v1/models": `{"data":[{"id":"small","max_model_len":4096}]}`},
	} {
		examine(t, modelServer{pages: pages, window: 1e6, says: talks}.patient(t, ""), small)
	}
	silent := modelServer{window: 4096, says: talks}
	examine(t, silent.patient(t, ""), small, "context_tokens to 4096")
	examine(t, silent.patient(t, "context_tokens: 4096"), "ok model window")
	examine(t, silent.patient(t, "style: plan"), "ok model window")
}

func TestATemplateWithoutToolsIsFound(t *testing.T) {
	examine(t, modelServer{window: 1e6, says: talks}.patient(t, ""), "warn model template: it drops the tools", "warn model style", "llm.style to plan")
	examine(t, modelServer{window: 1e6, says: talks, keepsTools: true}.patient(t, ""), "ok model template")
}

func TestAWrongPathFails(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	examine(t, patient(t, fmt.Sprintf("devices: []\nllm: {base_url: %q, model: small, style: plan}", server.URL), nil), "fail model: nothing answers there")
}

func TestAPlanIsTriedOnVirtualDevices(t *testing.T) {
	examine(t, modelServer{window: 1e6, says: talks}.patient(t, "style: plan"), "warn model style", "must support response_format", "!model template")
	plans := func(sentence string) string {
		for word, step := range map[string]string{
			"whack": `"Porch light","do":"on"`, "ditch": `"Kitchen light","do":"off"`, "?": `"Office heater","do":"is on"`, "freezing": `"Office heater","do":"on"`,
		} {
			if strings.Contains(sentence, word) {
				return `{"steps":[{"device":` + step + `}]}`
			}
		}
		return `{"steps":[]}`
	}
	examine(t, modelServer{window: 1e6, says: plans}.patient(t, "style: plan"), "ok model style: in the style plan it got 5 of 5", "model speed")
}
