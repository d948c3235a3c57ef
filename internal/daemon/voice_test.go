package daemon_test

import (
	"io"
	"net"
	"strings"
	"testing"

	"readback/internal/client"
	"readback/internal/daemon/daemontest"
	"readback/internal/front/wyoming"
)

// On a real socket, a close with bytes left unread is a reset, which could cost the peer its answers.
func TestVoiceClosesCleanlyAfterABadFrame(t *testing.T) {
	d := daemontest.Simulate(t, `
wyoming: {listen: "127.0.0.1:0", from: [127.0.0.1]}
devices: [{id: lamp, kind: light, driver: {type: virtual}}]`)
	info, err := client.Get[wyoming.Info](t.Context(), &client.Client{URL: d.URL, Token: d.Hub.OwnerToken}, "/v1/voice")
	if err != nil {
		t.Fatal(err)
	}
	conn, err := net.Dial("tcp", info.Address)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	if _, err := io.WriteString(conn, `{"type":"describe"}`+"\n"+strings.Repeat("x", 100<<10)); err != nil {
		t.Fatal(err)
	}
	answers, err := io.ReadAll(conn)
	if err != nil || !strings.HasPrefix(string(answers), `{"type":"info"`) || !strings.Contains(string(answers), `{"type":"error"`) {
		t.Errorf("%s, %v", answers, err)
	}
}
