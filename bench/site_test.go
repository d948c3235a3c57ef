//go:build slow

// Package bench measures the built gateway beside its baselines, in one run. See docs/performance.md.
package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/client"
	"readback/interop/peer"
)

var keepAlive = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024}}

func lights(count int) string {
	var yaml strings.Builder
	yaml.WriteString("devices:\n  - {id: valve, kind: valve, driver: {type: tasmota, topic: valve}, safety: {max_on: 1h}}\n")
	for i := range count {
		fmt.Fprintf(&yaml, "  - {id: l%d, kind: light, driver: {type: tasmota, topic: l%[1]d}}\n", i)
	}
	return yaml.String()
}

// site is a house of lights and one valve on Mosquitto, with its gateway not yet started.
func site(b *testing.B, count int) (*peer.Mosquitto, *peer.Site) {
	m := peer.NewMosquitto(b, false)
	m.Start()
	s := peer.NewSite(b, m, "readback", lights(count))
	s.Client.HTTP = keepAlive
	must(b, s.Wire.Flush())
	return m, s
}

func running(b *testing.B, count int) (*peer.Mosquitto, *peer.Site) {
	m, s := site(b, count)
	s.Up()
	s.AwaitDevice(fmt.Sprint("l", count-1))
	return m, s
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// set returns the outcome of a write over HTTP.
func set(b *testing.B, s *peer.Site, id, property string, on bool) devices.Outcome {
	body := json.RawMessage(fmt.Sprintf(`{"set": {%q: %v}}`, property, on))
	r, err := client.Post[struct{ Outcome devices.Outcome }](b.Context(), s.Client, "/v1/devices/"+id+"/writes", body)
	if err != nil {
		b.Error(err)
	}
	return r.Outcome
}

func verified(b *testing.B, s *peer.Site, id, property string, on bool) {
	if outcome := set(b, s, id, property, on); outcome != devices.Verified {
		b.Errorf("%s: %s", id, outcome)
	}
}

// medians times the contenders in turn, so that all meet the same machine, and returns microseconds.
// The pause lets what one of them does after its answer end before the next is timed.
func medians(rounds int, contenders ...func(on bool)) []float64 {
	samples := make([][]float64, len(contenders))
	for round := range rounds {
		for i, run := range contenders {
			time.Sleep(2 * time.Millisecond)
			began := time.Now()
			run(round%2 == 0)
			samples[i] = append(samples[i], float64(time.Since(began).Microseconds()))
		}
	}
	var results []float64
	for _, all := range samples {
		results = append(results, quantile(all, 0.5))
	}
	return results
}

func quantile(samples []float64, q float64) float64 {
	return slices.Sorted(slices.Values(samples))[int(q*float64(len(samples)-1))]
}

// memoryMiB is a process's resident memory (VmRSS), or the part that is its own and no mapped file (RssAnon).
func memoryMiB(b *testing.B, p *peer.Process, field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	must(b, err)
	kib, err := strconv.ParseFloat(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	must(b, err)
	return kib / 1024
}

// cpuSeconds is the processor time that a process has used.
func cpuSeconds(b *testing.B, p *peer.Process) float64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Process.Pid))
	must(b, err)
	var user, system float64 // in hundredths, as the 14th and 15th fields
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	must(b, err)
	return (user + system) / 100
}

func millisSince(t time.Time) float64 { return float64(time.Since(t).Microseconds()) / 1000 }

// report prints a figure on a line of its own.
func report(format string, args ...any) { fmt.Printf("  "+format+"\n", args...) }
