//go:build slow

package bench

import (
	"fmt"
	"io"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/store/journal"
	"readback/interop/peer"
	"readback/reconcile"
)

// idle returns the median time until the gateway is ready, and its memory at rest.
func idle(b *testing.B, s *peer.Site) (millis, mib float64) {
	var starts []float64
	for i := range 5 {
		if i > 0 {
			s.Stop(syscall.SIGTERM)
		}
		began := time.Now()
		s.Up()
		starts = append(starts, millisSince(began))
	}
	time.Sleep(5 * time.Second)
	return quantile(starts, 0.5), memoryMiB(b, s.Process, "VmRSS")
}

func BenchmarkIdle(b *testing.B) {
	m, s := site(b, 100)
	millis, mib := idle(b, s)
	red, _, redMillis := startNodeRed(b, m)
	time.Sleep(3 * time.Second)
	redMiB := memoryMiB(b, red, "VmRSS")
	report("100 devices: ready in %.0f ms = %.3f x Node-RED (%.0f ms); %.1f MiB = %.2f x Node-RED (%.0f MiB)",
		millis, millis/redMillis, redMillis, mib, mib/redMiB, redMiB)
	own, redOwn := memoryMiB(b, s.Process, "RssAnon"), memoryMiB(b, red, "RssAnon")
	report("without mapped files: %.1f MiB = %.2f x Node-RED (%.0f MiB)", own, own/redOwn, redOwn)
}

func BenchmarkManyDevices(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		_, s := site(b, count)
		millis, mib := idle(b, s)
		s.Stop(syscall.SIGTERM)
		report("%d devices: ready in %.0f ms, %.1f MiB", count, millis, mib)
	}
}

// fill gives a journal a thousand writes a day, each with its event and receipt.
func fill(b *testing.B, dataDir string, days int) (oldest string) {
	j, err := journal.Open(dataDir, journal.Options{})
	must(b, err)
	for day := range days {
		var entry reconcile.Entry
		at := time.Now().AddDate(0, 0, day-days)
		for i := range 1000 {
			r := devices.Receipt{ID: fmt.Sprintf("%04d%04d", day, i), Device: fmt.Sprint("l", i%100), Outcome: devices.Verified, Time: at}
			entry.Records = append(entry.Records, reconcile.Record{Receipt: r, Steps: make([]reconcile.Step, 5)})
			entry.Notices = append(entry.Notices, reconcile.Notice{Receipt: &r}, reconcile.Notice{Event: &devices.Event{Device: r.Device, Time: at}})
		}
		must(b, j.Append(entry).Wait(b.Context()))
	}
	// As a gateway that has been running would have, the broker has had it all.
	published := struct {
		Cursor int64 `json:"cursor"`
	}{j.Head()}
	must(b, journal.Save(b.Context(), j, "mqtt/publisher", &published, false))
	must(b, j.Close())
	return "00000000"
}

func BenchmarkLongHistory(b *testing.B) {
	for _, days := range []int{36, 360} {
		_, s := site(b, 100)
		oldest := fill(b, filepath.Join(filepath.Dir(s.Config), "data"), days)
		millis, mib := idle(b, s)
		query := func(path string) func(bool) {
			return func(bool) { must(b, s.Client.Download(b.Context(), path, io.Discard)) }
		}
		t := medians(11, query("/v1/writes?device=l7"), query("/v1/writes/"+oldest), query("/v1/writes?outcome=failed"))
		s.Stop(syscall.SIGTERM)
		report("%d days of journal: ready in %.0f ms, %.1f MiB; a device's page %.1f ms, the oldest write %.1f ms, a search of all %.1f ms",
			days, millis, mib, t[0]/1000, t[1]/1000, t[2]/1000)
	}
}
