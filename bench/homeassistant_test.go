//go:build slow

package bench

import (
	"encoding/json"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/client"
	"readback/interop/peer"
	"readback/simulators"
)

// homeAssistant has the same lights as the gateway, each with a state topic and an availability topic, so none is optimistic.
type homeAssistant struct {
	*peer.Process
	client *client.Client
}

const homeAssistantLight = `  - light: {name: l%d, command_topic: cmnd/l%[1]d/Power1, state_topic: stat/l%[1]d/RESULT,
      state_value_template: "{{ value_json.POWER | default('') }}",
      availability_topic: tele/l%[1]d/LWT, payload_available: Online, payload_not_available: Offline}
`

// startHomeAssistant returns how long it took until it listened.
func startHomeAssistant(b *testing.B, m *peer.Mosquitto, lights int) (ha homeAssistant, millis float64) {
	var yaml strings.Builder
	yaml.WriteString("mqtt:\n")
	for i := range lights {
		fmt.Fprintf(&yaml, homeAssistantLight, i)
	}
	python, dir, address := peer.HomeAssistant(b), peer.HomeAssistantConfig(b, m, yaml.String()), peer.FreeAddress(b)
	_, port, _ := net.SplitHostPort(address)
	began := time.Now()
	ha.Process = peer.Start(b, exec.Command(python, filepath.Join(peer.Root(b), "interop/homeassistant/run_bench.py"), dir, port))
	peer.AwaitPort(b, address)
	ha.client = &client.Client{URL: "http://" + address, HTTP: keepAlive}
	return ha, millisSince(began)
}

// set reports whether the service call returned without an error, and whether the state was then shown.
func (ha homeAssistant) set(b *testing.B, id string, on bool) (accepted, shown bool) {
	answer, err := client.Post[struct{ Accepted, OK bool }](b.Context(), ha.client, "/set", json.RawMessage(fmt.Sprintf(`{"device": %q, "on": %v}`, id, on)))
	must(b, err)
	return answer.Accepted, answer.OK
}

func BenchmarkHomeAssistant(b *testing.B) {
	m, s := site(b, 100)
	millis, mib := idle(b, s)
	first, _ := startHomeAssistant(b, m, 100) // Python compiles its modules at the first start
	first.Stop(syscall.SIGKILL)
	ha, haMillis := startHomeAssistant(b, m, 100)
	time.Sleep(5 * time.Second)
	haMiB := memoryMiB(b, ha.Process, "VmRSS")
	report("100 devices: ready in %.0f ms = %.3f x Home Assistant (%.0f ms); %.1f MiB = %.2f x Home Assistant (%.0f MiB)",
		millis, millis/haMillis, haMillis, mib, mib/haMiB, haMiB)
	t := medians(1000, func(on bool) { verified(b, s, "l0", "on", on) }, func(on bool) {
		if _, shown := ha.set(b, "l1", on); !shown {
			b.Fatalf("Home Assistant did not show the state:\n%s", ha.Output())
		}
	})
	report("from a request to a confirmed state: gateway %.0f µs = %.2f x Home Assistant (%.0f µs)", t[0], t[0]/t[1], t[1])
	compareFaults(b, s, ha)
}

// compareFaults has each switch on two lights of its own under each fault, and judges by the simulator's truth.
func compareFaults(b *testing.B, s *peer.Site, ha homeAssistant) {
	var tried, ours, accepted, shown int
	next := 2
	broken := func(fault simulators.Fault) (id string, staysOff func() bool) {
		id, next = fmt.Sprint("l", next), next+1
		body := s.Body(id)
		body.SetFault(fault, true)
		time.Sleep(100 * time.Millisecond) // both hear of a device that has gone offline
		return id, func() bool {
			time.Sleep(time.Second) // a slow device acts, and one that reverts falls back
			return !body.Truth()[devices.On].Bool()
		}
	}
	for _, fault := range simulators.Faults() {
		if fault == simulators.Reboot {
			continue
		}
		for range 2 {
			id, staysOff := broken(fault)
			oursLies := set(b, s, id, "on", true) == devices.Verified && staysOff()
			id, staysOff = broken(fault)
			wasAccepted, wasShown := ha.set(b, id, true)
			off := staysOff()
			tried, ours, accepted, shown = tried+1, ours+oneIf(oursLies), accepted+oneIf(wasAccepted && off), shown+oneIf(wasShown && off)
			if oursLies || (wasShown && off) {
				report("%s: a false verified %v; a false state in Home Assistant %v", fault, oursLies, wasShown && off)
			}
		}
	}
	report("of %d writes to faulty lights, said to have worked while the light was off: gateway %d; Home Assistant's service call %d, its state %d",
		tried, ours, accepted, shown)
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
