package metrics_test

import (
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/front/metrics"
	. "readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

func TestEachWriteIsCountedOnce(t *testing.T) {
	Run(t, `
devices:
  - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}
  - {id: zone, preset: irrigation_zone, driver: {type: tasmota, topic: zone}}
`, func(t *testing.T, h *House) {
		m := metrics.Start(h.Hub, metrics.Options{Version: "1.2", BrokerUp: func() bool { return true }, Ignored: func() int64 { return 7 }})
		defer m.Stop()
		h.Write("lamp on=true", devices.Verified)
		h.Write("zone open=true for=5h", devices.Denied)
		h.WriteAs(Assistant, "zone open=true", devices.AwaitingApproval)
		h.Body("lamp").SetFault(simulators.Offline, true)
		h.Write("lamp on=false", devices.Unknown)
		h.Pass(time.Second)

		page := httptest.NewRecorder()
		m.ServeHTTP(page, httptest.NewRequest("GET", "/metrics", nil))
		for _, want := range []string{
			`writes_total{outcome="verified"} 1`, `writes_total{outcome="denied"} 1`, `writes_total{outcome="unknown"} 1`,
			`writes_total{outcome="failed"} 0`, `denials_total{rule="max_on"} 1`, `events_total{cause="write"} 1`,
			`write_duration_seconds_sum{outcome="unknown"} 3`, `device_unverified_writes_total{device="lamp"} 1`,
			`device_available{device="lamp"} 0`, `device_available{device="zone"} 1`, `approvals_waiting 1`,
			`alerts{kind="approval"} 1`, `ignored_messages_total 7`, `build_info{version="1.2"} 1`, `storage_ok 1`,
		} {
			if !strings.Contains(page.Body.String(), "\nreadback_"+want+"\n") {
				t.Errorf("no %s", want)
			}
		}
		if t.Failed() {
			t.Log(page.Body)
		}
	})
}
