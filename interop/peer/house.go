package peer

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/client"
)

// House is the built gateway on real devices that need no broker.
type House struct {
	*Process
	Client *client.Client
	Config string
	// Env is added to the environment of each command.
	Env []string

	t    testing.TB
	head string
}

// NewHouse writes a config. Up starts the gateway.
func NewHouse(t testing.TB, yaml string) *House {
	t.Helper()
	address := FreeAddress(t)
	h := &House{t: t, Config: filepath.Join(t.TempDir(), "gateway.yaml"), Client: &client.Client{URL: "http://" + address, Token: "interop"}}
	h.head = fmt.Sprintf("http: {listen: %q}\n", address)
	h.Rewrite(yaml)
	return h
}

// Rewrite replaces what the config says after its address.
func (h *House) Rewrite(yaml string) { Must(h.t, os.WriteFile(h.Config, []byte(h.head+yaml), 0o600)) }

// Command is the gateway with this house's config and token.
func (h *House) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(Gateway(h.t), append(args, "--config", h.Config)...)
	cmd.Env = append(append(os.Environ(), "READBACK_TOKEN="+h.Client.Token), h.Env...)
	return cmd
}

// Says runs a command, whatever its exit code, and checks that its output has each of the texts.
func (h *House) Says(command string, texts ...string) string {
	h.t.Helper()
	out, _ := h.Command(strings.Fields(command)...).CombinedOutput() // the texts tell
	for _, text := range texts {
		if !strings.Contains(string(out), text) {
			h.t.Errorf("gateway %s does not say %q:\n%s", command, text, out)
		}
	}
	return string(out)
}

// Up starts the gateway and waits until it is ready.
func (h *House) Up() {
	h.t.Helper()
	h.Process = Serve(h.t, h.Command("serve"), h.Client)
}

// Read asks a device afresh.
func (h *House) Read(id string) devices.Status {
	h.t.Helper()
	status, err := client.Get[devices.Status](h.t.Context(), h.Client, "/v1/devices/"+id+"?fresh=true")
	Must(h.t, err)
	return status
}

// Await waits until a device shows a state, written like "on=true", with evidence of a grade.
func (h *House) Await(id, state string, grade devices.Evidence) {
	h.t.Helper()
	Eventually(h.t, fmt.Sprint(id, " to show ", state, " as ", grade), func() bool {
		status := h.Read(id)
		return status.Problem == "" && status.Evidence == grade && strings.Contains(status.State.String(), state)
	})
}

// AwaitPress waits until the journal has a press of a button.
func (h *House) AwaitPress(id, press string) {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(h.t.Context(), time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.Client.URL+"/v1/events?after=0", nil)
	Must(h.t, err)
	request.Header.Set("Authorization", "Bearer "+h.Client.Token)
	response, err := http.DefaultClient.Do(request)
	Must(h.t, err)
	defer func() { _ = response.Body.Close() }() // it was only read
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		var event devices.Event
		if json.Unmarshal([]byte(strings.TrimPrefix(lines.Text(), "data:")), &event) == nil && event.Device == id && event.Press == press {
			return
		}
	}
	h.t.Fatalf("%s has had no press %s", id, press)
}

// Set writes as "gateway set" does with these arguments, and checks the outcome.
func (h *House) Set(arguments string, want devices.Outcome) devices.Receipt {
	h.t.Helper()
	out, _ := h.Command(append([]string{"set", "--json"}, strings.Fields(arguments)...)...).Output() // its exit code is the outcome
	var r devices.Receipt
	if err := json.Unmarshal(out, &r); err != nil || r.Outcome != want {
		h.t.Fatalf("set %s: want %s, got %s", arguments, want, out)
	}
	return r
}

// Truth is the last value that a peer has printed on a line "TRUTH what value", or "" if there is none.
func (p *Process) Truth(what string) string {
	mark, output := "TRUTH "+what+" ", p.Output()
	at := strings.LastIndex(output, mark)
	if at < 0 {
		return ""
	}
	value, _, _ := strings.Cut(output[at+len(mark):], "\n")
	return value
}
