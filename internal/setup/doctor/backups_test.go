package doctor_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTheDoctorLooksAtTheBackups(t *testing.T) {
	examine(t, patient(t, "devices: []", nil), "note backup: none is scheduled")
	dir := t.TempDir()
	p := patient(t, "{devices: [], backup: {dir: "+dir+"}}", nil)
	examine(t, p, "has none yet")
	for _, next := range []struct{ name, finding string }{
		{"000001-20200101-000000", "overdue"},
		{"000002-" + time.Now().UTC().Format("20060102-150405"), "ok backup: the newest of 2"},
	} {
		if err := os.WriteFile(filepath.Join(dir, "readback-auto-"+next.name+"Z.tar.gz"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		examine(t, p, next.finding)
	}
}
