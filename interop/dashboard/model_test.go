//go:build interop

package dashboard

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"readback/interop/peer"
)

// TestModelAndAlerts runs a gateway that is no simulation, with virtual devices, a scripted model and a stand-in for ntfy.
func TestModelAndAlerts(t *testing.T) {
	t.Parallel()
	turns, links := make(chan string, 8), make(chan string, 8)
	services := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.Path == "/topic" {
			links <- r.Header.Get("Click")
			return
		}
		select {
		case turn := <-turns:
			tool, arguments, _ := strings.Cut(turn, " ")
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, `{"choices": [{"finish_reason": "tool_calls", "message": {"role": "assistant",
				"tool_calls": [{"id": "call", "type": "function", "function": {"name": %q, "arguments": %q}}]}}]}`, tool, arguments)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(services.Close)
	g := serve(t, fmt.Sprintf(`
mqtt: {listen: %q}
llm: {base_url: "%s/v1", model: scripted}
alerts: [{type: ntfy, url: "%[2]s/topic"}]
devices:
  - {id: lamp, name: Lamp, kind: light, driver: {type: virtual, state: {on: false}}}
  - {id: sprinkler, name: Sprinkler, kind: valve, driver: {type: virtual, state: {open: false}}, safety: {max_on: 10m}}
`, peer.FreeAddress(t), services.URL))
	b := newBrowser(t)
	b.resize(phone)
	b.visit(g.link(t))
	b.sees(live, "Sprinkler")

	b.ask("make the lawn happy")
	turns <- `set_light {"device": "lamp", "on": true}`
	b.sees(".steps", "set_light") // while the model has yet to answer again
	b.sees(tile("lamp")+" .reading", "On")
	turns <- fmt.Sprintf(`ask_user {"question": %q}`, "How long? "+markup)
	b.sees(".question blockquote", "not verified")
	b.sees(".question blockquote", markup)
	b.inspect("question")

	b.ask("about as long as a song")
	turns <- `set_valve {"device": "sprinkler", "open": true, "for": "3m"}`
	b.sees(approvals, "owner (an agent's choice)")
	b.sees(".reply", "Awaiting approval")
	peer.Eventually(t, "the alert", func() bool { return len(links) > 0 })
	if link := <-links; !strings.HasPrefix(link, g.network.url+"/#approval=") {
		t.Errorf("the alert links to %s", link)
	}
	turns <- `finish {"claims": [{"device": "sprinkler", "state": {"open": true}}]}`
	b.click(approvals+" button", "Approve")
	b.sees(".reply", "Done")
	b.sees(tile("sprinkler")+" [role=timer]", "2:")

	b.ask("surprise me")
	b.click(".task button", "Cancel")
	b.sees(".task", "Cancelled")
}
