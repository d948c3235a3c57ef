package backup

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/config"
	"readback/internal/store/journal"
)

func scheduled(t *testing.T, dir string) (card, Source) {
	c := livedIn(t, "old")
	j, err := journal.Open(c.path("lib"), journal.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, j.Close()) })
	cfg := c.config()
	cfg.Backup = &config.Backup{Dir: dir, Every: devices.Duration(24 * time.Hour), Keep: 2}
	return c, Source{Config: cfg, Journal: j}
}

var noon = time.Date(2027, 1, 10, 12, 0, 0, 0, time.UTC)

func TestTheScheduleKeepsTheLastFew(t *testing.T) {
	c, source := scheduled(t, "")
	c.write("lib/backups/readback-20200101-000000.tar.gz", "made by hand")
	c.write("lib/backups/.readback-auto-000001-unfinished", "cut by a power cut")
	var made []string
	for _, tick := range []struct {
		hours time.Duration
		due   bool
	}{{0, true}, {23, false}, {24, true}, {30, false}, {48, true}, {-9000, true}, {-8999, false}} {
		// Each tick is a new life of the gateway, so only the directory says when the last was made.
		path, err := new(Schedule).Tick(t.Context(), source, noon.Add(tick.hours*time.Hour))
		if must(t, err); (path != "") != tick.due {
			t.Fatalf("at hour %d it made %q", tick.hours, path)
		}
		if tick.due {
			made = append(made, path)
		}
	}
	left, _ := filepath.Glob(c.path("lib/backups/*"))
	if want := append([]string{c.path("lib/backups/readback-20200101-000000.tar.gz")}, made[2:]...); !slices.Equal(left, want) {
		t.Errorf("these are left: %v", left)
	}
	blank := card{t, t.TempDir()}
	_, err := Restore(t.Context(), made[3], blank.target())
	if must(t, err); blank.files()["lib/token"] != "old" || exists(blank.path("lib/backups")) {
		t.Error("the newest does not restore as it should")
	}
}

func TestAFailureIsTriedHourlyAndToldDaily(t *testing.T) {
	c, source := scheduled(t, "../stick/readback")
	var s Schedule
	var told []time.Duration
	for hour := range time.Duration(30) {
		if _, err := s.Tick(t.Context(), source, noon.Add(hour*time.Hour)); err != nil {
			told = append(told, hour)
		}
	}
	if !slices.Equal(told, []time.Duration{0, 24}) {
		t.Errorf("it told at the hours %d", told)
	}
	must(t, os.Mkdir(c.path("stick"), 0o700))
	if path, err := s.Tick(t.Context(), source, noon.Add(30*time.Hour)); err != nil || path == "" {
		t.Errorf("with the stick mounted: %q, %v", path, err)
	}
}
