//go:build interop

package homekit_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"readback/devices"
	"readback/internal/catalog"
	"readback/interop/peer"
)

func TestDriverWithHAPNodeJS(t *testing.T) {
	t.Parallel()
	script := peer.Node(t, "hap-nodejs@1.2.0")
	if !isolated(t) {
		return
	}
	const id = "1A:2B:3C:4D:5E:6F"
	storage := t.TempDir()
	accessory := peer.Start(t, script("accessory.cjs", storage, id, pin, "47001"))
	g := newGateway(t, "")
	listed := func(want catalog.FoundAccessory) {
		peer.Eventually(t, "the accessory's announcement", func() bool {
			return slices.ContainsFunc(ask[[]catalog.FoundAccessory](g, "homekit discover"), func(f catalog.FoundAccessory) bool {
				return f.ID == id && f.Paired == want.Paired && f.Ours == want.Ours
			})
		})
	}
	listed(catalog.FoundAccessory{})
	if out := g.run("homekit pair 127.0.0.1:47001 --pin "+wrongPIN, 1); !strings.Contains(out, "does not accept this code") {
		t.Fatal(out)
	}
	printed := g.run("homekit pair "+id+" --pin "+pin, 0)
	keys := filepath.Join(filepath.Dir(g.config), "data", "homekit", "accessories", "1A2B3C4D5E6F.json")
	if info, err := os.Stat(keys); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("got %v, %v", info, err)
	}
	// The hourly poll leaves only an event to tell of a change.
	g.configure(strings.NewReplacer(
		`name: "Stuck valve"`, "verify: {timeout: 3s}", `name: "Lamp"`, "verify: {poll: 1h}").Replace(printed))
	g.up()
	verified := func(write string, truths ...string) {
		t.Helper()
		g.run("set "+write, 0)
		for _, truth := range append(truths, write) {
			if !strings.Contains(accessory.Output(), "truly "+truth) {
				t.Fatalf("%s was verified, but the accessory did only this:\n%s", write, accessory.Output())
			}
		}
	}
	verified("lamp brightness=40", "lamp on=true")
	verified("valve open=true")
	if out := g.run("homekit unpair "+id, 2); !strings.Contains(out, "switch it off first") {
		t.Fatal(out)
	}
	verified("valve open=false")
	verified("garage position=100")
	verified("garage position=0")
	if out := g.run("set stuck_valve open=true", 4); !strings.Contains(out, "failed") {
		t.Fatal(out)
	}
	peer.Must(t, accessory.Process.Signal(syscall.SIGUSR2))
	peer.Eventually(t, "the lamp's event", func() bool {
		return slices.ContainsFunc(ask[[]devices.Status](g, "devices"), func(s devices.Status) bool { return s.ID == "lamp" && !s.State[devices.On].Bool() })
	})

	accessory.Stop(os.Kill)
	g.run("set lamp on=true", 5)
	accessory = peer.Start(t, script("accessory.cjs", storage, id, pin, "47002"))
	peer.Eventually(t, "the new address to be stored", func() bool {
		stored, _ := os.ReadFile(keys) // the wait tells
		return strings.Contains(string(stored), ":47002")
	})
	verified("lamp on=true")

	listed(catalog.FoundAccessory{Paired: true, Ours: true})
	peer.Eventually(t, "the stuck valve's shut-off", func() bool {
		return !slices.ContainsFunc(ask[[]devices.Status](g, "devices"), func(s devices.Status) bool { return len(s.Wanted) > 0 })
	})
	g.run("homekit unpair "+id, 0)
	if _, err := os.Stat(keys); err == nil {
		t.Fatal("the keys are still there")
	}
	if again := g.run("homekit pair 127.0.0.1:47002 --pin "+pin, 0); again != printed {
		t.Fatalf("paired again through the running gateway, it offers:\n%s", again)
	}
	verified("lamp on=false")
}
