package hub_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/internal/store/journal"
)

const storedHouse = `
devices:
  - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}
  - {id: valve, preset: irrigation_zone, driver: {type: tasmota, topic: valve}}
  - {id: feeder, preset: feeder, driver: {type: tasmota, topic: feeder, counter: 1}, safety: {budget: 3 portions/24h}}
`

// Each released format has a dump in testdata. What users stored must open, whole, for ever.
func TestAJournalOfEachFormatOpensWhole(t *testing.T) {
	dumps, _ := filepath.Glob("testdata/format*.sql")
	if len(dumps) == 0 {
		t.Fatal("there are no dumps")
	}
	for _, path := range dumps {
		RunStopped(t, storedHouse, func(t *testing.T, h *House) {
			dump, err := os.ReadFile(path)
			h.Must(errors.Join(err, os.MkdirAll(h.Options.Config.DataDir, 0o700)))
			db, err := sql.Open("sqlite3", filepath.Join(h.Options.Config.DataDir, journal.FileName))
			h.Must(err)
			_, err = db.Exec(string(dump))
			h.Must(errors.Join(err, db.Close()))
			h.Body("valve").Press(State("open=true"))
			h.Pass(time.Minute)
			h.Up()

			h.Truly("valve open=false")
			h.Denied("valve open=true", "hold")
			h.Denied("feeder portions=2", "budget")
			if guest, ok := h.Hub.Tokens.Authenticate(regexp.MustCompile(`rb_\w+`).FindString(string(dump))); !ok || len(h.Hub.Engine.Devices(guest)) != 1 {
				t.Errorf("the token: %+v", guest)
			}
			repeat := Request("lamp on=true")
			repeat.Key = "k"
			if r, _ := h.Hub.Engine.Write(t.Context(), Owner, repeat); r.Outcome != devices.Verified || h.Body("lamp").Starts() > 0 {
				t.Errorf("the key: %+v", r)
			}
			if events := h.Events(""); len(h.Hub.Engine.Approvals(Owner)) != 1 || events[0].Device != "lamp" || events[len(events)-1].Seq != int64(len(events)) {
				t.Errorf("approvals %+v, events %+v", h.Hub.Engine.Approvals(Owner), events)
			}
		})
	}
}
