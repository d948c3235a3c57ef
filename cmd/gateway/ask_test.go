package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"readback/internal/config"
	"readback/internal/daemon"
)

// serveWithModel starts a gateway whose model makes each call from the channel.
// For an empty one it cancels the context that is returned, as Ctrl-C would, and never answers.
func serveWithModel(t *testing.T, calls <-chan string) context.Context {
	ctx, interrupt := context.WithCancel(t.Context())
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if name, arguments, ok := strings.Cut(<-calls, " "); ok {
			_, _ = fmt.Fprintf(w, `{"choices":[{"message":{"tool_calls":[{"function":{"name":%q,"arguments":%q}}]}}]}`, name, arguments)
			return
		}
		interrupt()
		<-r.Context().Done()
	}))
	t.Cleanup(model.Close)
	path := filepath.Join(t.TempDir(), "gateway.yaml")
	err := os.WriteFile(path, fmt.Appendf(nil, `{http: {listen: "127.0.0.1:0"}, mqtt: {listen: "127.0.0.1:0"}, llm: {base_url: %q, model: scripted},
devices: [{id: lamp, kind: light, driver: {type: virtual}}]}`, model.URL), 0o600)
	cfg, loadErr := config.Load(path, config.Options{})
	if err != nil || loadErr != nil {
		t.Fatal(err, loadErr)
	}
	d, err := daemon.Start(daemon.Options{Config: cfg})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Stop)
	t.Setenv("READBACK_URL", d.URL)
	t.Setenv("READBACK_TOKEN", d.Hub.OwnerToken)
	return ctx
}

func TestAConversationWithAModelAndItsInterruption(t *testing.T) {
	calls := make(chan string, 5)
	for _, call := range []string{
		`ask_user {"question":"Which?"}`, `set_light {"device":"lamp","on":true}`, `finish {"claims":[],"comment":"Cosy now"}`,
		`set_light {"device":"lamp","on":false}`, "",
	} {
		calls <- call
	}
	ctx := serveWithModel(t, calls)
	expect := func(ctx context.Context, input string, code int, pattern string, args ...string) {
		t.Helper()
		var out bytes.Buffer
		if got := run(ctx, args, strings.NewReader(input), &out, &out); got != code || !regexp.MustCompile(pattern).Match(out.Bytes()) {
			t.Fatalf("gateway %v: exit code %d\n%s\nwant %d with %s", args, got, &out, code, pattern)
		}
	}
	expect(t.Context(), "make it cosy\n\nthe left one\n", 0, `(?s)asks: "Which\?".*Lamp is on.*\(unverified\): "Cosy now"`, "ask")
	id := regexp.MustCompile(`[0-9A-Z]{26}`).FindString(expectCLI(t, 0, "make it cosy", "tasks"))
	expect(t.Context(), "", 0, `(?s)make it cosy.*the left one.*set_light.*outcome +done`, "why", id)
	expect(ctx, "", 4, `Lamp is off.*cancelled`, "ask", "make it gloomy")
	expectCLI(t, 2, "unknown engine", "ask", "--engine", "steam", "hello")
	expectCLI(t, 2, "only a planned task", "tasks", "run", id)
}
