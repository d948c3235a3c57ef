package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"readback/devices"
	"readback/internal/hub"
	"readback/internal/logqueue"
)

// house collects what is true at the moment of a scrape. It asks no device.
type house struct {
	hub  *hub.Hub
	opts Options
}

// Describe says nothing, since the devices change with the config.
func (house) Describe(chan<- *prometheus.Desc) {}

func (h house) Collect(out chan<- prometheus.Metric) {
	family := func(kind prometheus.ValueType, name, help string, labels ...string) func(float64, ...string) {
		desc := prometheus.NewDesc("readback_"+name, help, labels, nil)
		return func(value float64, values ...string) {
			out <- prometheus.MustNewConstMetric(desc, kind, value, values...)
		}
	}
	gauge := func(name, help string, labels ...string) func(float64, ...string) {
		return family(prometheus.GaugeValue, name, help, labels...)
	}
	flag := func(is bool) float64 { return devices.Bool(is).Number() }
	everything, health := devices.Caller{Name: "metrics"}, h.hub.Engine.Health()

	gauge("build_info", "The gateway's version.", "version")(1, h.opts.Version)
	gauge("emergency_stop", "1 while the emergency stop is latched.")(flag(health.EmergencyStop != nil))
	gauge("storage_ok", "0 while starts are denied for want of a journal.")(flag(health.Storage == ""))
	gauge("clock_trusted", "1 once the wall clock can be believed.")(flag(health.ClockTrusted))
	gauge("broker_connected", "1 while device commands can reach the broker.")(flag(h.opts.BrokerUp()))
	gauge("approvals_waiting", "Writes that wait for a person.")(float64(len(h.hub.Engine.Approvals(everything))))
	family(prometheus.CounterValue, "ignored_messages_total", "Device messages that made no sense.")(float64(h.opts.Ignored()))
	family(prometheus.CounterValue, "dropped_log_lines_total", "Lines lost while the log was blocked.")(float64(logqueue.Dropped(h.hub.Log)))

	standing := map[devices.AlertKind]float64{}
	for _, alert := range h.hub.Engine.Alerts(everything) {
		standing[alert.Kind]++
	}
	alerts := gauge("alerts", "Standing alerts by kind.", "kind")
	for kind, n := range standing {
		alerts(n, string(kind))
	}

	available := gauge("device_available", "1 while the device answers.", "device")
	lockedOut := gauge("device_locked_out", "1 while the device's starts are denied after failures.", "device")
	seen := gauge("device_last_seen_timestamp_seconds", "When the device's state was last observed.", "device")
	battery := gauge("device_battery_percent", "The charge that the device last told.", "device")
	for _, d := range h.hub.Engine.Devices(everything) {
		available(flag(d.Available), d.ID)
		lockedOut(flag(d.LockedOut), d.ID)
		if !d.Time.IsZero() {
			seen(float64(d.Time.Unix()), d.ID)
		}
		if d.Battery != nil {
			battery(*d.Battery, d.ID)
		}
	}
}
