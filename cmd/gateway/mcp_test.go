package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"readback/internal/client"
	"readback/internal/store/tokens"
)

func TestMCPTrustsTheGatewaysCertificateAndKeepsOneToken(t *testing.T) {
	s := newSite(t)
	t.Setenv("XDG_CONFIG_HOME", s.dir)
	t.Setenv("HOME", s.dir)
	s.newCertificate(time.Now().Add(-time.Minute))
	const yaml = "http: {listen: '%s', tls: {cert: cert.pem, key: key.pem}}\nmqtt: {listen: '127.0.0.1:0'}\ndevices: []"
	d := s.start(fmt.Sprintf(yaml, "127.0.0.1:0"))
	defer d.Stop()
	s.write("gateway.yaml", fmt.Sprintf(yaml, strings.TrimPrefix(d.URL, "https://")))
	for range 2 {
		var out bytes.Buffer
		if code := run(t.Context(), []string{"mcp", "--config", s.path}, strings.NewReader(""), &out, &out); code != 0 {
			t.Fatalf("it ended with %d: %s", code, &out)
		}
	}
	owner, err := (&app{configPath: s.path}).client()
	s.must(err)
	made, err := client.Get[[]tokens.Token](t.Context(), owner, "/v1/tokens")
	s.must(err)
	if len(made) != 2 {
		t.Errorf("want the owner's token and one for MCP, got %+v", made)
	}
}
