package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

func TestAMissingOrWrongTokenNamesItsCause(t *testing.T) {
	s := newSite(t)
	tokenFile := filepath.Join(s.dir, "data", "token")
	s.run(exitError, "there is no config "+s.path+" to find the gateway by", "devices")
	s.write("gateway.yaml", "devices: []")
	s.run(exitError, tokenFile+" does not exist yet; start the gateway", "devices")

	const yaml = "http: {listen: '%s'}\nmqtt: {listen: '127.0.0.1:0'}\ndevices: []\n"
	d := s.start(fmt.Sprintf(yaml, "127.0.0.1:0"))
	defer d.Stop()
	running := fmt.Sprintf(yaml, strings.TrimPrefix(d.URL, "http://"))
	s.write("gateway.yaml", running)
	s.write("data/token", "rb_OTHER")
	s.run(exitError, "refuses the token in "+tokenFile, "devices")
	t.Setenv("READBACK_TOKEN", "rb_OTHER")
	s.run(exitError, "refuses the token in READBACK_TOKEN", "ask", "lights off")

	s.write("gateway.yaml", running+"data_dir: second")
	s.run(exitError, "end the demo or gateway that has this port", "serve")
	if err := noToken(fs.ErrPermission, ""); !strings.Contains(err.Error(), "sudo adduser $USER readback") {
		t.Errorf("a user outside the group is told: %v", err)
	}
}
