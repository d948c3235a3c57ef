package main

import (
	"path/filepath"
	"testing"

	"readback/devices"
)

func TestTruthIsRoundedForDisplay(t *testing.T) {
	state := devices.State{"on": devices.Bool(true), "total": devices.Number(0.005229628800000001), "value": devices.Number(2000)}
	if got, want := rounded(state), "on=true total=0.0052 value=2000"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestADirectorysConfigsAreNotScenarios(t *testing.T) {
	s := newSite(t)
	s.write("gateway.yaml", "devices: [{id: lamp, kind: light, driver: {type: virtual}}]")
	s.run(exitInvalid, "no .yaml file with a scenario", "sim", "run", s.dir)
	s.write("idle.yaml", "steps: [{wait: 1s}]")
	s.run(exitOK, "1 passed, 0 failed", "sim", "run", s.dir)
	s.run(exitInvalid, "a scenario needs steps", "sim", "run", filepath.Join(s.dir, "gateway.yaml"))
	s.write("mixed.yaml", "devices: []\nsteps: [{wait: 1s}]")
	s.run(exitInvalid, `unknown key "devices"`, "sim", "run", s.dir)
}
