package alerts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const (
	house = `
http: {public_url: "https://home.example.org/"}
devices:
  - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}
  - {id: valve, name: 花园阀门, kind: valve, driver: {type: tasmota, topic: valve}, safety: {max_on: 10m}}
  - {id: leak, kind: sensor, class: leak, driver: {type: tasmota, topic: leak, sensor: Switch1}}
trips:
  - {id: flood, when: {device: leak, is: {value: true}}, stop: [valve]}
`
	ntfy    = "alerts: [{type: ntfy, url: 'https://ntfy.test/secret-topic', token: tk_1}]"
	webhook = "alerts: [{type: webhook, url: 'https://hook.test/secret-path'}]"
	both    = "alerts: [{type: ntfy, url: 'https://ntfy.test/a'}, {type: webhook, url: 'https://hook.test/b'}]"

	// unreachable and hanging are what a service can do besides answering with a status.
	unreachable, hanging = -1, -2
)

// world is the services, with a sender that reaches them without a socket.
type world struct {
	*House
	sender *Sender

	mu       sync.Mutex
	status   map[string]int
	taken    []delivery
	attempts int
}

type delivery struct {
	*http.Request
	body string
}

func (w *world) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(req.Body)
	}
	w.mu.Lock()
	w.attempts++
	status := w.status[req.Host]
	if status == 0 {
		status, w.taken = http.StatusOK, append(w.taken, delivery{req, string(body)})
	}
	w.mu.Unlock()
	switch status {
	case unreachable:
		return nil, errors.New("no route")
	case hanging:
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
	return &http.Response{StatusCode: status, Body: http.NoBody, Header: http.Header{"Location": {"https://elsewhere.test/"}}}, nil
}

// answer sets how a host answers. Zero takes the message.
func (w *world) answer(host string, status int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.status[host] = status
}

func run(t *testing.T, services string, test func(t *testing.T, w *world)) {
	Run(t, services+house, func(t *testing.T, h *House) {
		w := &world{House: h, status: map[string]int{}}
		w.start()
		defer w.stop(0)
		test(t, w)
	})
}

func (w *world) start() { w.sender = Start(w.Hub, Options{Transport: w}) }

func (w *world) stop(patience time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	w.sender.Stop(ctx)
}

// expect lets time pass, and checks the titles of what has arrived since the last call.
func (w *world) expect(after time.Duration, titles ...string) []delivery {
	w.T.Helper()
	w.Pass(after)
	w.mu.Lock()
	defer w.mu.Unlock()
	var got []string
	for _, d := range w.taken {
		sent := message{Title: d.Header.Get("Title")}
		if sent.Title == "" && d.body != "" {
			w.Must(json.Unmarshal([]byte(d.body), &sent))
		}
		got = append(got, sent.Title)
	}
	if !slices.Equal(got, titles) {
		w.T.Fatalf("delivered %q, want %q", got, titles)
	}
	taken := w.taken
	w.taken = nil
	return taken
}

func (w *world) stopAndResume() {
	_, err := w.Hub.Engine.EmergencyStop(w.T.Context(), Owner)
	w.Must(errors.Join(err, w.Hub.Engine.Resume(Owner)))
}

func (w *world) failToShut() {
	w.Write("valve open=true", devices.Verified)
	w.Body("valve").SetFault(simulators.Stuck, true)
	w.Write("valve open=false", devices.Failed)
}

func TestAValveThatWillNotShutIsToldOnceAndThenCleared(t *testing.T) {
	run(t, ntfy, func(t *testing.T, w *world) {
		w.failToShut()
		d := w.expect(time.Millisecond, "Shut-off not verified")[0]
		if d.URL.Path != "/secret-topic" || d.Header.Get("Priority") != "5" || d.Header.Get("Authorization") != "Bearer tk_1" || !strings.HasPrefix(d.body, "花园阀门 should be off") {
			t.Errorf("%s %v %s", d.URL, d.Header, d.body)
		}
		w.expect(5 * time.Minute)
		w.Body("valve").Heal()
		w.expect(time.Minute, "All clear: Shut-off not verified")
		w.Truly("valve open=false")
	})
}

func TestAnApprovalComesWithItsLink(t *testing.T) {
	run(t, webhook, func(t *testing.T, w *world) {
		id := w.WriteAs(Assistant, "valve open=true for=2m", devices.AwaitingApproval).ID
		var sent message
		w.Must(json.Unmarshal([]byte(w.expect(time.Second, "Approval needed")[0].body), &sent))
		if sent.Link != "https://home.example.org/#approval="+id || sent.Device != "valve" || sent.Kind != devices.AlertApproval {
			t.Errorf("%+v", sent)
		}
		w.expect(11*time.Minute, "All clear: Approval needed")
	})
}

func TestAnOutageLosesNothingAndTheUrgentGoesFirst(t *testing.T) {
	for _, status := range []int{unreachable, hanging, 302, 401, 429, 503} {
		run(t, ntfy, func(t *testing.T, w *world) {
			var log bytes.Buffer
			w.stop(0)
			w.Hub.Log = slog.New(slog.NewTextHandler(&log, nil))
			w.start()
			w.answer("ntfy.test", status)
			w.Must(w.Hub.Engine.Notify(Owner, "hello"))
			for range 3 {
				w.stopAndResume()
			}
			w.WriteAs(Assistant, "valve open=true", devices.AwaitingApproval) // it expires in the outage
			w.Pass(11 * time.Minute)
			w.failToShut()
			w.expect(2 * time.Minute)
			w.answer("ntfy.test", 0)
			late := w.expect(2*time.Minute, "Shut-off not verified", "Notice", "Emergency stop", "All clear: Emergency stop")[1]
			if !strings.HasPrefix(late.body, "owner: hello (at ") || w.attempts > 30 {
				t.Errorf("%d: %q after %d attempts", status, late.body, w.attempts)
			}
			if text := log.String(); strings.Count(text, "not delivered") != 1 || strings.Contains(text, "secret") || strings.Contains(text, "tk_1") {
				t.Errorf("%d: the log says %s", status, text)
			}
		})
	}
}

func TestAHangingServiceDelaysNoWriteAndNoOtherService(t *testing.T) {
	run(t, both, func(t *testing.T, w *world) {
		w.Write("valve open=true", devices.Verified)
		w.answer("ntfy.test", hanging)
		w.Body("leak").Press(State("value=true"))
		w.expect(200*time.Millisecond, "Safety trip")
		w.Truly("valve open=false")
		if r := w.Write("lamp on=true", devices.Verified); r.Millis > 100 {
			t.Errorf("the write took %g ms", r.Millis)
		}
	})
}

func TestARejectedMessageDoesNotBlockTheNext(t *testing.T) {
	run(t, webhook, func(_ *testing.T, w *world) {
		w.answer("hook.test", http.StatusBadRequest)
		w.Must(w.Hub.Engine.Notify(Owner, "first"))
		w.expect(time.Second)
		w.answer("hook.test", 0)
		w.Must(w.Hub.Engine.Notify(Owner, "second"))
		w.expect(time.Minute, "Notice")
	})
}

func TestWhatWasNotDeliveredOutlastsACrashAndNothingElseDoes(t *testing.T) {
	run(t, webhook, func(t *testing.T, w *world) {
		w.Body("leak").Press(State("value=true"))
		w.expect(time.Second, "Safety trip")
		w.answer("hook.test", unreachable)
		w.Must(w.Hub.Engine.Notify(Owner, "before"))
		w.Pass(time.Second)
		w.Must(w.Kill())
		w.stop(0)
		w.Up()
		w.Must(w.Hub.Engine.Notify(Owner, "while starting"))
		w.Pass(time.Second)
		w.answer("hook.test", 0)
		w.start()
		if got := w.expect(time.Minute, "Notice", "Notice"); !strings.Contains(got[0].body, "before") || !strings.Contains(got[1].body, "starting") {
			t.Errorf("%s, %s", got[0].body, got[1].body)
		}
	})
}

func TestAShutOffThatFailsOnTheWayDownIsStillTold(t *testing.T) {
	run(t, ntfy, func(t *testing.T, w *world) {
		w.Write("valve open=true", devices.Verified)
		w.Body("valve").SetFault(simulators.Stuck, true)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		w.answer("ntfy.test", unreachable)
		w.Hub.StopWork(ctx)
		w.answer("ntfy.test", 0)
		w.stop(time.Second)
		w.expect(0, "Shut-off not verified")
		w.start()
	})
}

func TestBrokenStorageIsToldWithoutTheDisk(t *testing.T) {
	run(t, webhook, func(t *testing.T, w *world) {
		w.SetDisk(func(bool) error { return errors.New("no space left") })
		w.Write("lamp on=true", devices.Verified)
		if d := w.expect(time.Minute, "Storage is broken")[0]; !strings.Contains(d.body, `"durable":false`) {
			t.Error(d.body)
		}
		w.SetDisk(nil)
		w.expect(time.Minute, "All clear: Storage is broken")
	})
}

func TestAReloadAddsAServiceThatHearsOnlyWhatStands(t *testing.T) {
	run(t, "", func(_ *testing.T, w *world) {
		w.stopAndResume()
		w.Body("leak").Press(State("value=true"))
		w.expect(time.Minute)
		w.Must(w.Hub.Reload(w.Config(ntfy + house)))
		w.expect(time.Minute, "Safety trip")
		w.Must(w.Hub.Reload(w.Config(house)))
		w.Pass(time.Minute)
		w.stopAndResume()
		w.expect(time.Minute)
	})
}

func TestTheHeartbeatEndsWithTheGatewayAndWritesNothing(t *testing.T) {
	run(t, ntfy+"\nheartbeat: {url: 'https://beat.test/id', every: 5m}", func(t *testing.T, w *world) {
		w.expect(time.Minute, "")
		var commits atomic.Int32
		w.SetDisk(func(bool) error { commits.Add(1); return nil })
		if beat := w.expect(10*time.Minute, "", "")[0]; beat.Method != http.MethodGet || beat.URL.Path != "/id" || commits.Load() > 0 {
			t.Errorf("%s %s, and %d commits", beat.Method, beat.URL, commits.Load())
		}
		w.Hub.StopWork(t.Context())
		w.expect(time.Hour)
	})
}

func TestASimulationHasNoWayOut(t *testing.T) {
	Run(t, ntfy+"\nheartbeat: {url: 'https://beat.test/id'}"+house, func(t *testing.T, h *House) {
		w := &world{House: h}
		outside := http.DefaultTransport
		http.DefaultTransport = w
		defer func() { http.DefaultTransport = outside }()
		w.sender = Start(h.Hub, Options{})
		w.stopAndResume()
		w.stop(time.Second)
		w.expect(time.Minute)
	})
}

func TestADeviceThatKeepsGoingSilentIsToldTwiceAtMost(t *testing.T) {
	var box outbox
	var told []bool
	now := time.Now()
	drain := func() {
		for i := box.next(now); i >= 0; i = box.next(now) {
			told = append(told, box.Waiting[i].Cleared)
			box.Waiting = slices.Delete(box.Waiting, i, i+1)
		}
	}
	for i := range 100 {
		now = now.Add(time.Minute)
		box.add(devices.Alert{ID: "silent/leak", Kind: devices.AlertSilent, Cleared: i%2 == 1}, now)
		drain()
	}
	now = now.Add(calm)
	if drain(); !slices.Equal(told, []bool{false, true, false, true}) {
		t.Errorf("cleared: %v", told)
	}
}

func TestAFullOutboxKeepsWhatIsUrgent(t *testing.T) {
	var box outbox
	box.add(devices.Alert{ID: "shutoff/valve", Kind: devices.AlertShutOff}, time.Now())
	for i := range 2 * maxWaiting {
		box.add(devices.Alert{ID: fmt.Sprint("notice/", i), Kind: devices.AlertNotice, Message: fmt.Sprint(i)}, time.Now())
	}
	if len(box.Waiting) != maxWaiting || box.Waiting[0].ID != "shutoff/valve" {
		t.Errorf("%d wait, and the first is %s", len(box.Waiting), box.Waiting[0].ID)
	}
}

func TestTheSameNoticeIsToldOnce(t *testing.T) {
	run(t, ntfy, func(_ *testing.T, w *world) {
		for range 3 {
			w.Must(w.Hub.Engine.Notify(Assistant, "The garage is open.\r\nPriority: 5"))
		}
		w.expect(calm, "Notice")
		w.Must(w.Hub.Engine.Notify(Assistant, "The garage is open.\r\nPriority: 5"))
		w.expect(time.Second, "Notice")
	})
}
