package hapbridge

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/lab/rig/rigtest"
	"readback/internal/transport/hapconn"
	"readback/simulators"
)

func plugs(ids ...string) string {
	yaml := "homekit: {}\ndevices:\n"
	for _, id := range ids {
		id, rest, _ := strings.Cut(id, " ")
		yaml += fmt.Sprintf("  - {id: %s, kind: switch, driver: {type: tasmota, topic: %.1s}, %s}\n", id, id, rest)
	}
	return yaml
}

// Apple Home ties rooms and automations to these ids.
func TestIDsSurviveRestartsRenamesAndOutages(t *testing.T) {
	run(t, plugs("a", "b", "c"), func(t *testing.T, h *home, before *phone) {
		number := h.bridge.text()["c#"]
		for _, id := range []string{"a", "b", "c"} {
			h.Body(id).SetFault(simulators.Offline, true)
		}
		h.restart(plugs("c", "b", "a"))
		p := h.phone()
		if p.id("a", on) != before.id("a", on) || p.id("c", on) != before.id("c", on) || h.bridge.text()["c#"] != number {
			t.Fatal("reordering changed an id or the config number")
		}
		if got := p.read("a", on); got.Failure() != hapconn.NoResponse {
			t.Fatalf("a device that never answered reads %+v", got)
		}
		h.restart(plugs("d", "c name: Kettle", "b_renamed"))
		p = h.phone()
		if p.id("c", on) != before.id("c", on) || p.id("b_renamed", on) != before.id("b", on) {
			t.Fatal("renaming changed an id")
		}
		if p.id("d", on) == before.id("a", on) || h.bridge.text()["c#"] == number {
			t.Fatal("a new device took an old id, or the config number stayed")
		}
		h.restart(plugs("a"))
		if h.phone().id("a", on) != before.id("a", on) {
			t.Fatal("a device that came back has a new id")
		}
	})
}

func TestAReloadChangesTilesAndRights(t *testing.T) {
	run(t, house, func(t *testing.T, h *home, p *phone) {
		number := h.bridge.text()["c#"]
		h.Must(h.Hub.Reload(h.Config(strings.Replace(house, "also: [valve,", "except: [plug], also: [hidden,", 1))))
		h.Pass(2 * time.Second)
		if h.bridge.text()["c#"] == number {
			t.Fatal("the config number stayed")
		}
		p.tap("valve", active, 1, hapconn.NotFound)
		p.tap("plug", on, 1, hapconn.NotFound)
		p.tap("lamp", on, 1, hapconn.OK)
		p.heard("lamp", on, 1)
		h.phone().tap("hidden", active, 1, hapconn.OK)

		h.Must(h.Hub.Reload(h.Config(strings.Replace(house, "homekit:", "x-homekit:", 1))))
		p.tap("lamp", on, 0, hapconn.NoPrivileges)
		h.Truly("lamp on=true")
	})
}

func TestADamagedStoreIsNeverReplaced(t *testing.T) {
	run(t, small, func(t *testing.T, h *home, _ *phone) {
		path := h.bridge.store.path
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Fatalf("got %v, %v", info, err)
		}
		good, err := os.ReadFile(path)
		h.Must(err)
		for _, damaged := range []string{"", "{}", string(good[:len(good)/2]), strings.Replace(string(good), `"aid": 2`, `"aid": 1`, 1)} {
			h.Must(os.WriteFile(path, []byte(damaged), 0o600))
			_, err := Start(h.Hub, newPipes())
			if now, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "damaged") || string(now) != damaged {
				t.Fatalf("with %.20q: %v", damaged, err)
			}
		}
	})
}

func TestAFullBridge(t *testing.T) {
	yaml := "homekit: {}\ndevices:\n"
	for i := range config.MaxBridged {
		yaml += fmt.Sprintf("  - {id: s%d, name: %s, kind: switch, driver: {type: virtual}}\n", i, strings.Repeat("灯", 30))
	}
	run(t, yaml, func(t *testing.T, _ *home, p *phone) {
		if name, _ := p.accessories["s148"].Services[0].Find("23"); len(p.accessories) != 149 || name.Value.String() != strings.Repeat("灯", 21) {
			t.Fatalf("%d accessories, the last named %s", len(p.accessories), name.Value)
		}
	})
	_, err := config.Parse("gateway.yaml", []byte(yaml+"  - {id: more, kind: switch, driver: {type: virtual}}"), config.Options{})
	if err == nil || !strings.Contains(err.Error(), "at most 149 devices, and this one has 150") {
		t.Fatal(err)
	}
}

// The library's server encrypts events and responses without a common lock, and so corrupts the stream.
func TestEventsDuringReadsCorruptNothing(t *testing.T) {
	run(t, small, func(t *testing.T, h *home, p *phone) {
		const flips = 300
		var all sync.WaitGroup
		all.Go(func() {
			for range flips {
				h.bridge.mu.Lock()
				h.bridge.publish(h.bridge.points[p.id("plug", on)])
				h.bridge.mu.Unlock()
			}
		})
		all.Go(func() {
			for range flips {
				if list, err := p.Accessories(context.Background()); err != nil || len(list) != 2 {
					t.Errorf("got %d accessories, %v", len(list), err)
					return
				}
			}
		})
		all.Wait()
		p.shows("plug", on, 0)
		h.Pass(time.Second)
		if n := len(p.events[p.id("plug", on)]); n != flips {
			t.Fatalf("%d events came", n)
		}
	})
}

// The library's server can take the first encrypted byte for plaintext, and then hangs.
func TestTheFirstRequestNeedsNoPause(t *testing.T) {
	run(t, small, func(_ *testing.T, h *home, p *phone) {
		for range 100 {
			client, err := h.connect(h.owner, nil)
			h.Must(err)
			_, err = client.Read(context.Background(), p.id("plug", on))
			h.Must(err)
			client.Close()
		}
	})
}

func TestAControllerThatStopsReadingHoldsUpNobody(t *testing.T) {
	run(t, small, func(t *testing.T, h *home, p *phone) {
		wake := make(chan struct{})
		frozen, err := h.connect(h.owner, func([]hapconn.Value) { <-wake })
		h.Must(err)
		h.Must(frozen.Write(context.Background(), hapconn.Values{Values: []hapconn.Value{{ID: p.id("plug", on), Events: devices.Number(1)}}}))
		for _, state := range []string{"on=true", "on=false", "on=true"} {
			h.Body("plug").Press(rigtest.State(state))
			h.Pass(time.Second)
		}
		p.heard("plug", on, 1, 0, 1)
		h.Pass(time.Minute)
		close(wake)
		<-frozen.Done()
	})
}

func TestTheQueueOfEventsIsBounded(t *testing.T) {
	id := hapconn.ID{Accessory: 2, Instance: 9}
	s := &session{subscribed: map[hapconn.ID]bool{id: true}}
	for i := range 3 * maxQueued {
		s.queue(hapconn.Value{ID: id, Value: devices.Number(float64(i))})
	}
	if n := len(s.events); n > maxQueued || s.events[n-1].Value.Number() != 3*maxQueued-1 {
		t.Fatalf("%d events, the last %v", n, s.events[n-1])
	}
}
