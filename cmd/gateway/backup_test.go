package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/daemon"
	"readback/internal/front/api"
	"readback/internal/store/tokens"
)

func (s releaseSite) serve(opts daemon.Options) (stop func()) {
	s.t.Helper()
	cfg, err := config.Load(s.path, config.Options{})
	s.must(err)
	opts.Config = cfg
	d, err := daemon.Start(opts)
	s.must(err)
	return d.Stop
}

func (s releaseSite) isOpen(id string) bool { return s.body(id).Truth()[devices.Open].Bool() }

func TestAWholeHouseMovesToABlankCard(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		s := newReleaseSite(t)
		var facts releaseFacts
		s.must(json.Unmarshal([]byte(s.read(filepath.Join(dir, "facts.json"))), &facts))
		s.must(os.CopyFS(s.cfg.DataDir, os.DirFS(filepath.Join(dir, "kept"))))
		asIt := daemon.Options{Clock: afterKill{facts, time.Now()}}
		stopped, running := filepath.Join(t.TempDir(), "stopped.tar.gz"), filepath.Join(t.TempDir(), "running.tar.gz")
		s.run(0, "holds secrets", "backup", "--all", stopped)
		s.run(exitError, "exists", "backup", "--all", stopped)

		stop := s.serve(asIt)
		s.run(0, `"holds_secrets": true`, "backup", "--all", running, "--json")
		s.run(exitError, "a gateway is running", "restore", running)
		stop()

		for _, path := range []string{stopped, running} {
			if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
				t.Fatalf("%v, %v", info, err)
			}
			s.must(os.RemoveAll(s.dir))
			s.run(0, "until you resume", "restore", path)
			stop := s.serve(asIt)
			s.run(exitDenied, "restored from a backup", "set", "tap", "open=true")
			s.run(0, "verified", "set", "tap", "open=false")
			s.checkAccess(facts)
			s.run(0, "", "routine", "run", "breeze")
			s.checkHomeKit(facts)
			s.run(0, "allowed again", "resume")
			s.run(exitDenied, "trip: flood", "set", "pump", "on=true")
			s.run(0, "verified", "set", "tap", "open=true")
			stop()
		}
	})
}

func TestTheJournalOnlyBackupOfEachReleaseRestores(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		s := newReleaseSite(t)
		s.run(0, "the journal alone", "restore", filepath.Join(dir, "backup.db"))
		s.body("lawn").Press(devices.State{devices.Open: devices.Bool(true)})
		defer s.serve(daemon.Options{})()
		s.await("the valve that was left open is shut", func() bool { return !s.isOpen("lawn") })
		s.run(exitDenied, "restored from a backup", "set", "beds", "open=true")
		s.run(0, "on=true", "log", "lamp")
		s.run(0, "allowed again", "resume")
		s.run(exitDenied, "hold", "set", "tap", "open=true")
	})
}

// The backup's config and journal know nothing of the valve, so only the journal that is replaced can tell.
func TestAShutOffThatIsOwedOutlivesARestore(t *testing.T) {
	s := newReleaseSite(t)
	house := s.read(s.path)
	var without strings.Builder
	for line := range strings.Lines(house) {
		if !strings.Contains(line, "id: lawn") {
			without.WriteString(line)
		}
	}
	s.write("gateway.yaml", without.String())
	s.serve(daemon.Options{})()
	path := filepath.Join(t.TempDir(), "house.tar.gz")
	s.run(0, "Saved", "backup", "--all", path)

	d := s.start(house)
	s.run(0, "verified", "set", "lawn", "open=true")
	// The data and the valve are put back as a crash at this moment would have left them.
	crashed := t.TempDir()
	s.must(os.CopyFS(crashed, os.DirFS(s.cfg.DataDir)))
	d.Stop()
	s.must(errors.Join(os.RemoveAll(s.cfg.DataDir), os.Rename(crashed, s.cfg.DataDir)))
	s.body("lawn").Press(devices.State{devices.Open: devices.Bool(true)})

	s.run(0, "Restored", "restore", path)
	s.run(0, "Restored", "restore", path)
	if !s.isOpen("lawn") {
		t.Fatal("the valve has shut by itself")
	}
	defer s.serve(daemon.Options{})()
	s.await("the valve is shut", func() bool { return !s.isOpen("lawn") })
}

func TestOnlyTheOwnersOwnTokenGetsTheSecrets(t *testing.T) {
	s := newReleaseSite(t)
	defer s.serve(daemon.Options{})()
	partner := post[api.NewToken](s, s.owner(), "/v1/tokens", tokens.Token{Name: "partner", Holder: devices.Person})
	t.Setenv("READBACK_TOKEN", partner.Secret)
	dir := t.TempDir()
	s.run(exitDenied, "the owner's own token", "backup", "--all", filepath.Join(dir, "all"))
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("it has left %v", left)
	}
	s.run(0, "Saved", "backup", filepath.Join(dir, "journal"))
}

func TestARestoreSaysWhatIsWrongWithItsFile(t *testing.T) {
	s := newSite(t)
	s.write("letter", "Dear all")
	s.run(exitInvalid, "not a backup", "restore", filepath.Join(s.dir, "letter"))
	slip := s
	slip.path = s.dir
	slip.run(exitInvalid, "is a directory", "restore", filepath.Join(releasesDir, "783c836", "backup.db"))
	s.run(exitInvalid, "no such file", "restore", filepath.Join(s.dir, "nothing"))
	s.run(exitInvalid, "a config must say", "restore", filepath.Join(releasesDir, "783c836", "backup.db"))
	s.write("gateway.yaml", "devices: []")
	s.run(exitError, "nothing to back up", "backup", "--all", filepath.Join(s.dir, "all"))
	if _, err := os.Stat(filepath.Join(s.dir, "data")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a data directory was made: %v", err)
	}
}
