package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"readback/internal/daemon/daemontest"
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

func TestATypoIsAnsweredWithTheNearestNameThatTheTokenSees(t *testing.T) {
	d := daemontest.Simulate(t, `devices:
  - {id: porch_light, kind: light, area: Porch, driver: {type: virtual}}
  - {id: garden_valve, preset: irrigation_zone, area: Garden, driver: {type: virtual}}`)
	t.Setenv("READBACK_URL", d.URL)
	t.Setenv("READBACK_TOKEN", d.Hub.OwnerToken)
	for line, want := range map[string]string{
		"get porch_lite":                     `there is no device "porch_lite"; did you mean "porch_light"?`,
		"set Porch-Light on=true":            `did you mean "porch_light"?`,
		"set --area Porh on=true":            `no device is in the area "Porh"; did you mean "Porch"?`,
		"hold garden_vlve":                   `did you mean "garden_valve"?`,
		"sim heal garden_vlve":               `did you mean "garden_valve"?`,
		"log --outcome fail":                 `did you mean "failed"?`,
		"set porch_light off":                `"off" is not a setting like on=false`,
		"set on=true":                        "name a device and what to set",
		"set garden_valve open=true for=10m": "--for 10m",
	} {
		expectCLI(t, 2, want, strings.Fields(line)...)
	}
	expectCLI(t, 0, `warning: there is no device "porch_lite"`, "log", "porch_lite")
	expectCLI(t, 0, `warning: no device is in the area "Gardn"`, "token", "create", "typo", "--areas", "Gardn")
	expectCLI(t, 0, "There are no writes.", "log")

	made := expectCLI(t, 0, "rb_", "token", "create", "guest", "--areas", "porch")
	t.Setenv("READBACK_TOKEN", regexp.MustCompile(`rb_\w+`).FindString(made))
	if told := made + expectCLI(t, 2, "no device", "get", "garden_vlve"); strings.Contains(told, "garden_valve") || strings.Contains(told, "warning") {
		t.Errorf("making and using a guest's token gave:\n%s", told)
	}
}

func TestASimulationIsNotTakenForTheHouse(t *testing.T) {
	const house = "devices: [{id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}]"
	s, d := newSite(t), daemontest.Simulate(t, house)
	s.write("gateway.yaml", house)
	t.Setenv("READBACK_URL", d.URL)
	t.Setenv("READBACK_TOKEN", d.Hub.OwnerToken)
	s.run(exitOK, "is fine: 1 device.", "check")
	s.run(exitOK, "It is a simulation", "status")
	s.run(exitOK, "warn  gateway: it is a simulation", "doctor")
}
