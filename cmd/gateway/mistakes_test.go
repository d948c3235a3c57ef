package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"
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

func TestAWrongCommandLineShowsTheRightForm(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"get":                "usage: gateway get ID",
		"token creat bot":    "usage: gateway token create|list|revoke",
		"homekit cod":        `unknown command "cod"`,
		"tasks stop":         "usage: gateway tasks cancel|list|run",
		"turn off the light": `gateway ask "SENTENCE"`,
		"serve missing.yaml": "there is no config missing.yaml",
	} {
		expectCLI(t, 2, want, strings.Fields(line)...)
	}
	expectCLI(t, 0, "Available Commands", "token")
}

func TestAHoldUntilATimeOfDayEndsAtItsNextComing(t *testing.T) {
	t.Parallel()
	now := time.Date(2027, 1, 31, 10, 30, 20, 0, time.UTC)
	for text, want := range map[string]string{
		"18:00": "2027-01-31 18:00:00", "10:30": "2027-02-01 10:30:00", "6:00": "2027-02-01 06:00:00", "Friday": "2027-02-05 00:00:00",
	} {
		if got, err := parseUntil(text, now); err != nil || got.Format(time.DateTime) != want {
			t.Errorf("%s is %v, %v; want %s", text, got, err, want)
		}
	}
}
