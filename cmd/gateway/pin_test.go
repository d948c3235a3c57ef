//go:build slow

package main

import (
	"encoding/json"
	"errors"
	"flag"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation"
	"readback/internal/clock"
	"readback/internal/front/api"
	"readback/internal/front/hapbridge"
	"readback/internal/stophook"
)

var release = flag.String("release", "", "a release's source, with its binary at bin/gateway")

// releasedBinary runs a release in a site.
type releasedBinary struct {
	releaseSite
	out string
}

// TestPinRelease is `make pin`. Everything that it writes was made by the release's own binary.
func TestPinRelease(t *testing.T) {
	if *release == "" {
		t.Fatal("run this with: make pin RELEASE=COMMIT")
	}
	out := filepath.Join(releasesDir, filepath.Base(*release))
	for name, pin := range map[string]func(releasedBinary){
		"data": releasedBinary.pinData, "surface": releasedBinary.pinSurface, "wirings": releasedBinary.pinWirings,
		"backup": releasedBinary.pinBackup,
	} {
		t.Run(name, func(t *testing.T) { pin(releasedBinary{newReleaseSite(t), out}) })
	}
}

func (r releasedBinary) command(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(*release, "bin", "gateway"), args...)
	cmd.Dir = r.dir
	return cmd
}

func (r releasedBinary) cli(args ...string) string {
	r.t.Helper()
	out, err := r.command(args...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (r releasedBinary) serve() (kill func()) {
	cmd := r.command("serve")
	r.must(cmd.Start())
	kill = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	r.t.Cleanup(kill)
	r.await("it answers", func() bool { return r.command("status").Run() == nil })
	return kill
}

func (r releasedBinary) keep(name, text string) {
	r.must(errors.Join(os.MkdirAll(r.out, 0o755), os.WriteFile(filepath.Join(r.out, name), []byte(text), 0o644)))
}

func (r releasedBinary) pinSurface() {
	r.serve()
	r.keep("surface.txt", r.surface(*release, r.cli).String())
}

func (r releasedBinary) pinWirings() {
	r.write("gateway.yaml", r.read(filepath.Join(releasesDir, "wirings.yaml")))
	r.serve()
	plan, err := stophook.Load(r.cfg.DataDir)
	r.must(err)
	r.keep("wirings.txt", wiringsOf(plan))
}

func (r releasedBinary) pinBackup() {
	r.serve()
	r.cli("set", "lamp", "on=true")
	r.cli("hold", "tap")
	r.cli("backup", "backup.db")
	r.keep("backup.db", r.read(filepath.Join(r.dir, "backup.db")))
}

func (r releasedBinary) pinData() {
	kill := r.serve()
	var facts releaseFacts
	r.grantAccess(&facts)
	r.leaveWork(&facts)
	r.leaveGuards(&facts)
	time.Sleep(3 * time.Second) // the cursors of MQTT and of the alerts are saved every 2 s
	facts.LastEvent = fetch[[]devices.Event](r.releaseSite, r.owner(), "/v1/history")[0]
	kill()
	facts.Killed = time.Now()
	facts.Boot, facts.Uptime = clock.System{}.Boot()

	kept := filepath.Join(r.out, "kept")
	r.must(errors.Join(os.RemoveAll(kept), os.CopyFS(kept, os.DirFS(r.cfg.DataDir))))
	data, err := json.MarshalIndent(facts, "", "  ")
	r.must(err)
	r.keep("facts.json", string(data)+"\n")
}

func (r releasedBinary) grantAccess(facts *releaseFacts) {
	secret := regexp.MustCompile(`rb_\w+`).FindString
	facts.GuestToken = secret(r.cli("token", "create", "guest", "--areas", "Hall"))
	facts.RevokedToken = secret(r.cli("token", "create", "former"))
	r.cli("token", "revoke", "former")

	owner := r.owner()
	resp, err := http.Post(owner.URL+"/session", "application/json", strings.NewReader(`{"token": "`+owner.Token+`"}`))
	r.must(err)
	r.must(resp.Body.Close())
	facts.Cookie = resp.Cookies()[0].Value

	bridge := post[hapbridge.Info](r.releaseSite, owner, "/v1/homekit/code", struct{}{})
	r.cli("homekit", "pair", bridge.Address, "--pin", string(bridge.PIN))
	facts.BridgeID, facts.BridgeAddress = bridge.ID, bridge.Address
}

func (r releasedBinary) leaveWork(facts *releaseFacts) {
	s, owner := r.releaseSite, r.owner()
	r.cli("ask", "turn on the lamp")
	const steps = "steps: [{device: fan, set: {on: true}}]"
	saved := post[automation.Draft](s, owner, "/v1/drafts", api.DraftRequest{ID: "breeze", YAML: steps})
	post[api.OK](s, owner, "/v1/drafts/"+saved.ID, api.Decision{Approve: new(true)})
	post[automation.Draft](s, owner, "/v1/drafts", api.DraftRequest{ID: "gust", YAML: steps})
	r.cli("routine", "run", "dusk")
	trigger := fetch[[]automation.Trigger](s, owner, "/v1/triggers")[0]
	post[api.OK](s, owner, "/v1/triggers/"+segment(trigger.ID)+"/cancel", struct{}{})
	r.cli("ask", "turn off the lamp in 2 hours")

	task := post[agent.Result](s, owner, "/v1/ask", agent.Ask{Text: "the roses look dry", Engine: agent.Model})
	if facts.PausedTask = task.ID; task.Outcome != agent.AwaitingApproval {
		r.t.Fatalf("the task did not pause: %+v", task)
	}
}

func (r releasedBinary) leaveGuards(facts *releaseFacts) {
	facts.KeyedWrite = r.keyedWrite().ID
	r.cli("hold", "beds", "--for", "48h", "--reason", "new seed")
	r.body("leak").Press(devices.State{devices.Measured: devices.Bool(true)})
	r.await("it trips", func() bool { return strings.Contains(r.cli("status"), "Trip flood") })
	r.cli("set", "lawn", "open=true", "--for", "20m")
}
