package daemon

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"readback/internal/config"
	"readback/internal/setup/backup"
)

func TestAScheduledBackupThatFailsRaisesAnAlert(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gateway.yaml")
	const house = `{devices: [], http: {listen: "127.0.0.1:0"}, mqtt: {listen: "127.0.0.1:0"}, backup: {dir: stick/readback}}`
	if err := os.WriteFile(path, []byte(house), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path, config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	d, err := Start(Options{Config: cfg})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Stop()
	before := d.Hub.Journal.Head()
	d.backUpIfDue(t.Context(), &backup.Schedule{})
	items, err := d.Hub.Journal.Next(t.Context(), before)
	if err != nil || items[0].Alert == nil || !strings.Contains(items[0].Alert.Message, "stick/readback: no such file") {
		t.Errorf("got %+v, %v", items, err)
	}
}
