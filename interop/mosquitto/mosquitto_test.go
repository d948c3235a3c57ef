//go:build interop

// Package mosquitto runs the built gateway against Debian's Mosquitto, with passwords and TLS.
package mosquitto

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/daemon/daemontest"
	"readback/interop/peer"
)

const house = `devices:
  - {id: kitchen_light, kind: light, driver: {type: tasmota, topic: kitchen}}
  - {id: valve, kind: valve, driver: {type: tasmota, topic: valve, timer: false}, safety: {max_on: 30m, lockout_after: 100}, verify: {late: 2s}}
  - {id: feeder, kind: dispenser, driver: {type: tasmota, topic: feeder, counter: 1, pulse: 100ms}, safety: {rate: 100/1h, lockout_after: 100}, verify: {timeout: 1s}}
`

func start(t *testing.T) (*peer.Mosquitto, *peer.Site) {
	t.Parallel()
	m := peer.NewMosquitto(t, true)
	m.Start()
	s := peer.NewSite(t, m, "readback", house)
	s.Up()
	s.AwaitDevice("kitchen_light")
	return m, s
}

func post(t *testing.T, c *client.Client, id, body string) (devices.Receipt, error) {
	return client.Post[devices.Receipt](t.Context(), c, "/v1/devices/"+id+"/writes", json.RawMessage(body))
}

func write(t *testing.T, s *peer.Site, id, body string, want devices.Outcome) devices.Receipt {
	t.Helper()
	r, err := post(t, s.Client, id, body)
	if err != nil || r.Outcome != want {
		t.Fatalf("%s %s: %+v, %v; want %s", id, body, r, err, want)
	}
	return r
}

func TestTheMainJobWithABrokerThatStartsLate(t *testing.T) {
	t.Parallel()
	m := peer.NewMosquitto(t, true)
	s := peer.NewSite(t, m, "readback", house)
	s.Up()
	if r := write(t, s, "valve", `{"set": {"open": true}}`, devices.Unknown); r.Sent {
		t.Error("it claims to have sent")
	}
	m.Start()
	s.AwaitDevice("kitchen_light")
	if out, err := s.Command("ask", "turn on the kitchen light").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if s.Body("kitchen_light").Truth().String() != "on=true" || s.Body("valve").Starts() > 0 {
		t.Error("the light is off, or the valve's command was kept and sent late")
	}
	if out, err := s.Command("serve").CombinedOutput(); err == nil || !strings.Contains(string(out), "another gateway") {
		t.Errorf("a second daemon: %v: %s", err, out)
	}
	if strings.Contains(s.Output(), peer.MosquittoPassword) {
		t.Error("the password is in the log")
	}
}

func TestABrokerRestartInMidWriteLosesNoEventAndReplaysNoCommand(t *testing.T) {
	m, s := start(t)
	host, port, _ := net.SplitHostPort(m.Address)
	subscriber := peer.Start(t, exec.Command("mosquitto_sub", "-h", host, "-p", port, "--cafile", m.CA,
		"-u", peer.MosquittoUser, "-P", peer.MosquittoPassword, "-c", "-i", "keeper", "-q", "1", "-t", "readback/events/#", "-t", "readback/status"))
	peer.Eventually(t, "the subscriber", func() bool { return strings.Contains(subscriber.Output(), "online") })
	var commands atomic.Int64
	s.Wire.Listen("cmnd/kitchen/Power1", func(string, []byte) { commands.Add(1) })

	var restarted atomic.Bool
	attempts, done := 0, make(chan struct{})
	go func() {
		defer close(done)
		for i, verifiedSince := 0, 0; verifiedSince < 20 && i < 5000; i++ {
			r, _ := post(t, s.Client, "kitchen_light", fmt.Sprintf(`{"set": {"on": %v}}`, i%2 == 0))
			attempts += r.Attempts
			if verifiedSince++; r.Outcome != devices.Verified || !restarted.Load() {
				verifiedSince = 0
				time.Sleep(20 * time.Millisecond)
			}
		}
	}()
	peer.Eventually(t, "some writes", func() bool { return commands.Load() > 20 })
	m.Stop()
	write(t, s, "valve", `{"set": {"open": true}}`, devices.Unknown)
	m.Start()
	restarted.Store(true)
	<-done

	newest, err := client.Get[[]devices.Event](t.Context(), s.Client, "/v1/history?limit=1")
	peer.Must(t, err)
	peer.Eventually(t, "the last event", func() bool { return strings.Contains(subscriber.Output(), fmt.Sprintf(`"seq":%d,`, newest[0].Seq)) })
	var seen int64
	for line := range strings.Lines(subscriber.Output()) {
		var event devices.Event
		if json.Unmarshal([]byte(line), &event) == nil && event.Seq > seen {
			if seen++; event.Seq != seen {
				t.Fatalf("event %d came in place of %d", event.Seq, seen)
			}
		}
	}
	if commands.Load() > int64(attempts) || s.Body("valve").Starts() > 0 {
		t.Errorf("%d commands arrived for %d attempts; the valve opened %d times", commands.Load(), attempts, s.Body("valve").Starts())
	}
}

// The gateway is killed as each of a write's messages reaches the device, and at short times before the first.
func TestKillAtEachStepOfTheWritePath(t *testing.T) {
	for id, body := range map[string]string{"valve": `{"set": {"open": true}}`, "feeder": `{"action": "dispense"}`} {
		t.Run(id, func(t *testing.T) {
			_, s := start(t)
			for step := -4; step <= 6; step++ {
				s.AwaitDevice(id)
				before, process := s.Body(id).Pulses(), s.Process.Process
				var messages atomic.Int64
				unwatch := s.Wire.Listen("cmnd/"+id+"/+", func(string, []byte) {
					if messages.Add(1) == int64(step) {
						_ = process.Kill()
					}
				})
				if step <= 0 {
					time.AfterFunc(time.Duration(step+4)*400*time.Microsecond, func() { _ = process.Kill() })
				}
				keyed := &client.Client{URL: s.Client.URL, Token: s.Client.Token, Header: http.Header{"Idempotency-Key": {fmt.Sprint(step)}}}
				_, _ = post(t, keyed, id, body)
				s.Stop(os.Kill)
				unwatch()
				s.Up()
				if id == "valve" {
					s.AwaitTruth(id, "open=false")
					write(t, s, id, `{"set": {"open": false}}`, devices.Verified)
					continue
				}
				r, err := post(t, keyed, id, body) // a client that got no answer asks again
				fed := s.Body(id).Pulses() - before
				if err != nil || fed > 1 || (r.Outcome == devices.Verified && fed != 1) {
					t.Fatalf("step %d: fed %d times; %+v, %v", step, fed, r, err)
				}
			}
			if s.Body(id).Starts()+s.Body(id).Pulses() < 3 {
				t.Error("too few writes got far enough to show anything")
			}
		})
	}
}

func TestSignalsAndARetainedRequest(t *testing.T) {
	_, s := start(t)
	write(t, s, "valve", `{"set": {"open": true}}`, devices.Verified)
	for text, logged := range map[string]string{"devices: [": "old one stays", house + "  - {id: extra, kind: light, driver: {type: virtual}}": "was reloaded"} {
		s.Rewrite(text)
		_ = s.Process.Process.Signal(syscall.SIGHUP)
		peer.Eventually(t, logged, func() bool { return strings.Contains(s.Output(), logged) })
	}
	write(t, s, "extra", `{"set": {"on": true}}`, devices.Verified)
	s.AwaitTruth("valve", "open=true")
	listener := daemontest.Subscribe(t, s.Broker, "readback/#")
	s.Stop(syscall.SIGTERM)
	listener.Await("readback/status", "offline")
	if truth := s.Body("valve").Truth(); truth.String() != "open=false" || !s.ProcessState.Success() {
		t.Fatalf("after a clean stop (%s) the valve is %s", s.ProcessState, truth)
	}

	peer.Must(t, listener.PublishAcked(t.Context(), "readback/devices/feeder/set", []byte(`{"action": "dispense"}`), true)())
	s.Rewrite(house)
	s.Up()
	if reply := string(listener.Next("readback/replies").Payload); !strings.Contains(reply, "retained") || s.Body("feeder").Pulses() > 0 {
		t.Errorf("%s; %d pulses", reply, s.Body("feeder").Pulses())
	}
}

func TestTwoGatewaysShareABroker(t *testing.T) {
	m, first := start(t)
	second := peer.NewSite(t, m, "barn", strings.ReplaceAll(house, "topic: ", "topic: barn_"))
	second.Up()
	second.AwaitDevice("valve")
	listener := daemontest.Subscribe(t, first.Broker, "+/events/#")
	write(t, second, "valve", `{"set": {"open": true}}`, devices.Verified)
	listener.Say("readback/estop", "now")
	listener.Say("readback/devices/kitchen_light/set", `{"set": {"on": true}}`)
	for _, topic := range []string{"barn/events/valve", "readback/events/kitchen_light"} {
		if event := daemontest.Next[devices.Event](listener, topic); event.Seq != 1 {
			t.Errorf("%s: %+v", topic, event)
		}
	}
	first.Stop(syscall.SIGTERM)
	write(t, second, "kitchen_light", `{"set": {"on": false}}`, devices.Verified)
	if second.Body("valve").Truth().String() != "open=true" || second.Body("kitchen_light").Starts() > 0 || strings.Contains(second.Output(), "lost") {
		t.Error("the second gateway was disturbed")
	}
}
