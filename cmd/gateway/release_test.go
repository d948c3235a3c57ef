package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation"
	"readback/internal/client"
	"readback/internal/config"
	"readback/internal/daemon"
	"readback/internal/front/api"
	"readback/internal/front/hapbridge"
	"readback/internal/lab/simhouse"
	"readback/internal/stophook"
	"readback/internal/transport/broker"
	"readback/internal/transport/mqttconn"
	"readback/simulators"
)

// Each release has a folder here with what its own binary made. See "Releases" in docs/design.md.
const releasesDir = "testdata/releases"

// releaseFacts is what the test must know of the data that a release left.
type releaseFacts struct {
	// Killed, Boot and Uptime are the machine's clocks when the release was killed.
	Killed time.Time
	Boot   string
	Uptime time.Duration

	GuestToken, RevokedToken, Cookie string
	KeyedWrite, PausedTask           string
	BridgeID, BridgeAddress          string
	LastEvent                        devices.Event
}

// afterKill is the clock of the release's machine, a moment after the kill.
type afterKill struct {
	facts   releaseFacts
	started time.Time
}

func (c afterKill) Now() time.Time { return c.facts.Killed.Add(time.Since(c.started)) }
func (c afterKill) Synced() bool   { return true }
func (c afterKill) Boot() (string, time.Duration) {
	return c.facts.Boot, c.facts.Uptime + time.Since(c.started)
}

// releaseSite is the house of testdata/releases with its broker, its model and its webhook.
type releaseSite struct {
	site
	cfg    *config.Config
	house  *simhouse.House
	broker mqttconn.Options
}

func newReleaseSite(t *testing.T) releaseSite {
	s := releaseSite{site: newSite(t)}
	running, err := broker.Start(broker.Options{Listen: "127.0.0.1:0", Prefix: "unused"})
	s.must(err)
	t.Cleanup(func() { s.must(running.Close()) })
	services := httptest.NewServer(http.HandlerFunc(answerAsModel))
	t.Cleanup(services.Close)
	port, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.must(port.Close())
	t.Setenv("TEST_LISTEN", port.Addr().String())
	t.Setenv("TEST_BROKER", running.URL())
	t.Setenv("TEST_SERVICES", services.URL)

	s.write("gateway.yaml", s.read(filepath.Join(releasesDir, "gateway.yaml")))
	s.cfg, err = config.Load(s.path, config.Options{})
	s.must(err)
	s.broker = mqttconn.Options{URL: running.URL(), Name: "test"}
	wire := mqttconn.Dial(s.broker)
	t.Cleanup(wire.Close)
	s.must(wire.AwaitFirstTry(time.Minute))
	s.house, err = simhouse.Start(s.cfg.House, wire, nil)
	s.must(err)
	t.Cleanup(s.house.Close)
	s.must(wire.Flush())
	return s
}

// answerAsModel keeps a note, opens the tap and claims that it is open.
func answerAsModel(w http.ResponseWriter, r *http.Request) {
	asked, _ := io.ReadAll(r.Body)
	turns := [][2]string{
		{"remember", `{"note": "The roses are by the shed"}`},
		{"set_valve", `{"device": "tap", "open": true}`},
		{"finish", `{"claims": [{"device": "tap", "state": {"open": true}}]}`},
	}
	turn := min(bytes.Count(asked, []byte(`"role":"tool"`)), len(turns)-1)
	_, _ = fmt.Fprintf(w, `{"choices": [{"finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [
		{"id": "call_%d", "type": "function", "function": {"name": %q, "arguments": %q}}]}}]}`, turn, turns[turn][0], turns[turn][1])
}

func (s site) read(path string) string {
	s.t.Helper()
	data, err := os.ReadFile(path)
	s.must(err)
	return string(data)
}

func (s releaseSite) body(id string) *simulators.Body {
	body, err := s.house.Body(id)
	s.must(err)
	return body
}

func (s releaseSite) owner() *client.Client {
	owner, err := (&app{configPath: s.path}).client()
	s.must(err)
	return owner
}

func (s site) await(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain until %s", what)
		}
	}
}

func fetch[T any](s releaseSite, c *client.Client, path string) T {
	s.t.Helper()
	answer, err := client.Get[T](s.t.Context(), c, path)
	s.must(err)
	return answer
}

func post[T, B any](s releaseSite, c *client.Client, path string, body B) T {
	s.t.Helper()
	answer, err := client.Post[T](s.t.Context(), c, path, body)
	s.must(err)
	return answer
}

func (s releaseSite) keyedWrite() devices.Receipt {
	keyed := s.owner()
	keyed.Header = http.Header{"Idempotency-Key": {"once"}}
	return post[devices.Receipt](s, keyed, "/v1/devices/feeder/writes", json.RawMessage(`{"action": "dispense", "portions": 2}`))
}

func eachRelease(t *testing.T, test func(t *testing.T, dir string)) {
	facts, _ := filepath.Glob(filepath.Join(releasesDir, "*", "facts.json"))
	if len(facts) == 0 {
		t.Fatal("no release is pinned")
	}
	for _, path := range facts {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) { test(t, filepath.Dir(path)) })
	}
}

func TestTheDataOfEachReleaseCarriesOn(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		s := newReleaseSite(t)
		var facts releaseFacts
		s.must(json.Unmarshal([]byte(s.read(filepath.Join(dir, "facts.json"))), &facts))
		s.must(os.CopyFS(s.cfg.DataDir, os.DirFS(filepath.Join(dir, "kept"))))
		if plan, err := stophook.Load(s.cfg.DataDir); err != nil || len(plan.Outputs) != 5 {
			t.Errorf("the stop hook's list has %d outputs: %v", len(plan.Outputs), err)
		}
		s.body("lawn").Press(devices.State{devices.Open: devices.Bool(true)})
		d, err := daemon.Start(daemon.Options{Config: s.cfg, Clock: afterKill{facts, time.Now()}})
		s.must(err)
		defer d.Stop()

		s.await("the valve that ran is shut", func() bool { return !s.body("lawn").Truth()[devices.Open].Bool() })
		s.checkGuards(facts)
		s.checkAccess(facts)
		s.checkWork(facts)
		s.checkHomeKit(facts)
		s.must(fs.WalkDir(os.DirFS(s.cfg.DataDir), ".", func(name string, _ fs.DirEntry, err error) error {
			if strings.Contains(name, "damaged") {
				t.Errorf("%s was set aside", name)
			}
			return err
		}))
	})
}

func TestARenameDuringAnUpgradeLiftsNoGuard(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		s := newReleaseSite(t)
		var facts releaseFacts
		s.must(json.Unmarshal([]byte(s.read(filepath.Join(dir, "facts.json"))), &facts))
		s.must(os.CopyFS(s.cfg.DataDir, os.DirFS(filepath.Join(dir, "kept"))))
		s.write("gateway.yaml", strings.Replace(s.read(s.path), "id: beds", "id: borders", 1))
		cfg, err := config.Load(s.path, config.Options{})
		s.must(err)
		d, err := daemon.Start(daemon.Options{Config: cfg, Clock: afterKill{facts, time.Now()}})
		s.must(err)
		defer d.Stop()
		s.run(exitDenied, "beds", "set", "borders", "open=true")
	})
}

func (s releaseSite) checkGuards(facts releaseFacts) {
	s.run(exitDenied, "rate: ", "set", "lawn", "open=true")
	s.run(exitDenied, "new seed", "set", "beds", "open=true")
	s.run(exitDenied, "trip: flood", "set", "pump", "on=true")
	s.run(exitDenied, "budget: ", "set", "feeder", "portions=2")
	s.run(0, "Trip flood", "status")
	s.run(0, "attempt 1", "why", facts.KeyedWrite)
	if repeat := s.keyedWrite(); repeat.ID != facts.KeyedWrite || s.body("feeder").Pulses() > 0 {
		s.t.Errorf("the idempotency key was forgotten: %+v", repeat)
	}
	events := fetch[[]devices.Event](s, s.owner(), "/v1/history?limit=1000")
	if last := events[0]; last.Epoch != facts.LastEvent.Epoch || last.Seq <= facts.LastEvent.Seq || last.Seq != int64(len(events)) {
		s.t.Errorf("the events do not go on from %+v: %+v", facts.LastEvent, events)
	}
}

func (s releaseSite) checkAccess(facts releaseFacts) {
	owner := s.owner()
	if seen := fetch[[]devices.Status](s, owner.WithToken(facts.GuestToken), "/v1/devices"); len(seen) != 1 {
		s.t.Errorf("the guest sees %d devices", len(seen))
	}
	if _, err := client.Get[api.Status](s.t.Context(), owner.WithToken(facts.RevokedToken), "/v1/status"); err == nil {
		s.t.Error("a revoked token works")
	}
	req, err := http.NewRequest(http.MethodGet, owner.URL+"/v1/status", nil)
	s.must(err)
	req.AddCookie(&http.Cookie{Name: "readback" + req.URL.Port(), Value: facts.Cookie})
	resp, err := http.DefaultClient.Do(req)
	s.must(err)
	s.must(resp.Body.Close())
	if resp.StatusCode != http.StatusOK {
		s.t.Errorf("the browser that was signed in gets %s", resp.Status)
	}
}

func (s releaseSite) checkWork(facts releaseFacts) {
	owner := s.owner()
	var delays, cancelled int
	for _, trigger := range fetch[[]automation.Trigger](s, owner, "/v1/triggers") {
		if trigger.Kind == "delay" && trigger.Next.Sub(facts.Killed).Round(time.Hour) == 2*time.Hour {
			delays++
		}
		if trigger.Cancelled {
			cancelled++
		}
	}
	if drafts := fetch[[]automation.Draft](s, owner, "/v1/drafts"); delays != 1 || cancelled != 1 || len(drafts) != 1 {
		s.t.Errorf("%d delays, %d cancelled triggers and %d drafts; want one of each", delays, cancelled, len(drafts))
	}
	s.run(0, "", "routine", "run", "breeze")
	if notes := fetch[map[string]string](s, owner, "/v1/tree"); !strings.Contains(fmt.Sprint(notes), "The roses are by the shed") {
		s.t.Error("the note is gone")
	}

	waiting := fetch[[]devices.Receipt](s, owner, "/v1/approvals")
	if len(waiting) != 1 || waiting[0].Task != facts.PausedTask {
		s.t.Fatalf("these wait: %+v", waiting)
	}
	s.run(0, "verified", "approve", waiting[0].ID)
	s.await("the paused task is done", func() bool {
		return fetch[agent.Task](s, owner, "/v1/tasks/"+facts.PausedTask).Outcome == agent.Done
	})
	if !s.body("tap").Truth()[devices.Open].Bool() || !s.body("fan").Truth()[devices.On].Bool() {
		s.t.Error("the approved write or the saved routine did not act")
	}
}

// checkHomeKit proves the keys of both sides: the release paired with its own bridge, and only those keys can undo that.
func (s releaseSite) checkHomeKit(facts releaseFacts) {
	bridge := fetch[hapbridge.Info](s, s.owner(), "/v1/homekit")
	if bridge.ID != facts.BridgeID || bridge.Pairings != 1 {
		s.t.Fatalf("the bridge is %+v", bridge)
	}
	keys := filepath.Join("kept", "homekit", "accessories", strings.ReplaceAll(bridge.ID, ":", "")+".json")
	s.write(keys, strings.ReplaceAll(s.read(filepath.Join(s.dir, keys)), facts.BridgeAddress, bridge.Address))
	s.run(0, "keys are deleted", "homekit", "unpair", bridge.ID)
	s.run(0, "Pairings: 0", "homekit", "status")
}

func TestWiringsAreSpelledAsEachReleaseStoredThem(t *testing.T) {
	eachRelease(t, func(t *testing.T, dir string) {
		s := newSite(t)
		cfg, err := config.Load(filepath.Join(releasesDir, "wirings.yaml"), config.Options{Simulated: true})
		s.must(err)
		now := wiringsOf(stophook.NewPlan(cfg))
		for line := range strings.Lines(s.read(filepath.Join(dir, "wirings.txt"))) {
			if !strings.Contains(now, line) {
				t.Errorf("the release stored\n%sand this build would store\n%s", line, now)
			}
		}
	})
}

func wiringsOf(plan stophook.Plan) (text string) {
	for _, out := range plan.Outputs {
		text += out.Device.ID + ": " + out.Wiring + "\n"
	}
	return text
}
