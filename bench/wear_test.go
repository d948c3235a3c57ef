//go:build slow

package bench

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/store/journal"
	"readback/interop/peer"
	"readback/reconcile"
)

var wearFor = flag.Duration("wear", 3*time.Minute, "how long the meters' writes are counted")

const (
	meters      = 30
	reportEvery = 10 * time.Second
	oneDay      = 24 * time.Hour
	mebibyte    = 1 << 20
)

// written is the bytes that a process has caused to be sent to a disk, by the kernel's count.
func written(b *testing.B, pid int) float64 {
	counts, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", pid))
	must(b, err)
	bytes, err := strconv.ParseFloat(string(regexp.MustCompile(`\nwrite_bytes: (\d+)`).FindSubmatch(counts)[1]), 64)
	must(b, err)
	return bytes
}

// BenchmarkWear counts what the gateway writes while meters report, in real time.
// The hourly fold is outside so short a run: BenchmarkMeterYear gives its cost.
func BenchmarkWear(b *testing.B) {
	var yaml strings.Builder
	yaml.WriteString("devices:\n")
	for i := range meters {
		fmt.Fprintf(&yaml, "  - {id: m%d, kind: sensor, class: power, properties: [value, total], driver: {type: tasmota, topic: m%[1]d}}\n", i)
	}
	m := peer.NewMosquitto(b, false)
	m.Start()
	s := peer.NewSite(b, m, "readback", yaml.String())
	s.Up()
	s.AwaitDevice(fmt.Sprint("m", meters-1))
	random := rand.New(rand.NewPCG(1, 1))
	reportFor := func(length time.Duration) {
		for turn := range int(length / (reportEvery / meters)) {
			s.Body(fmt.Sprint("m", turn%meters)).Press(devices.State{devices.Measured: devices.Number(float64(100 + random.IntN(2000)))})
			time.Sleep(reportEvery / meters)
		}
	}
	reportFor(4 * reportEvery)
	before, began := written(b, s.Process.Process.Pid), time.Now()
	reportFor(*wearFor)
	perDay := (written(b, s.Process.Process.Pid) - before) * float64(oneDay) / float64(time.Since(began))
	s.Stop(syscall.SIGTERM)
	j, err := journal.Open(filepath.Join(filepath.Dir(s.Config), "data"), journal.Options{})
	must(b, err)
	last, err := j.Events(b.Context(), nil, 0, 1)
	must(b, err)
	must(b, j.Close())
	if least := meters * int64(*wearFor/time.Minute); perDay == 0 || len(last) == 0 || last[0].Event.Seq < least {
		b.Fatalf("%v bytes a day and the last event %+v: TMPDIR must be on a disk, and the meters must be heard", perDay, last)
	}
	report("%d meters, each every %s: %.1f MiB a day before folds, from %d events", meters, reportEvery, perDay/mebibyte, last[0].Event.Seq)
}

// BenchmarkMeterYear stores days of the same meters, an hour at a time, each with its fold. Reopening the journal
// makes that fold, and a checkpoint too, so the figure is an upper bound.
func BenchmarkMeterYear(b *testing.B) {
	const days = 4
	dir, random := b.TempDir(), rand.New(rand.NewPCG(1, 1))
	var values, totals [meters]float64
	var folds float64
	for hour := range days * 24 {
		j, err := journal.Open(dir, journal.Options{})
		must(b, err)
		var entry reconcile.Entry
		for i := range 120 * meters {
			n, value := i%meters, float64(100+random.IntN(2000))
			total := totals[n] + value/120
			entry.Notices = append(entry.Notices, reconcile.Notice{Measurement: true, Event: &devices.Event{
				Device: fmt.Sprint("m", n), Evidence: devices.Reported, Cause: devices.CauseExternal,
				Time: time.Now().Add(time.Duration(hour-days*24)*time.Hour + time.Duration(i)*time.Second),
				Changes: map[devices.Property]devices.Change{
					devices.Measured: {From: devices.Number(values[n]), To: devices.Number(value)},
					devices.Total:    {From: devices.Number(float64(int(totals[n])) / 1000), To: devices.Number(float64(int(total)) / 1000)},
				},
			}})
			values[n], totals[n] = value, total
		}
		must(b, j.Append(entry).Wait(b.Context()))
		before := written(b, os.Getpid())
		must(b, j.Close())
		folds += written(b, os.Getpid()) - before
	}
	db, err := sql.Open("sqlite3", filepath.Join(dir, journal.FileName))
	must(b, err)
	var whole, exact float64
	_, err = db.Exec("DELETE FROM measurements")
	must(b, errors.Join(err, db.QueryRow(
		"SELECT page_count * page_size, freelist_count * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size").Scan(&whole, &exact)))
	must(b, db.Close())
	report("their folds: %.1f MiB a day; 14 days of every event and 400 days thinned: %.0f MiB",
		folds/days/mebibyte, (exact*14+(whole-exact)*400)/days/mebibyte)
}
