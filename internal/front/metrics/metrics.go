// Package metrics serves a hub's outcomes, latencies, denials and device health to Prometheus.
package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"readback/devices"
	"readback/internal/clock"
	"readback/internal/hub"
	"readback/internal/store/journal"
)

// Options are what the daemon knows beyond the hub.
type Options struct {
	Version string
	// BrokerUp and Ignored describe the connection that carries device commands.
	BrokerUp func() bool
	Ignored  func() int64
}

// Metrics counts from its start. Gauges are read when they are scraped.
type Metrics struct {
	http.Handler
	writes, unverified, denials, events *prometheus.CounterVec
	latency                             *prometheus.HistogramVec
	stop                                context.CancelFunc
	done                                chan struct{}
}

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: "readback", Name: name, Help: help}, labels)
}

// Start follows the hub's feed until Stop.
func Start(h *hub.Hub, opts Options) *Metrics {
	ctx, stop := context.WithCancel(context.Background())
	m := &Metrics{
		writes:     counter("writes_total", "Writes by their final outcome.", "outcome"),
		unverified: counter("device_unverified_writes_total", "Writes that ended failed or unknown.", "device"),
		denials:    counter("denials_total", "Denied writes by the rule that denied them.", "rule"),
		events:     counter("events_total", "Verified changes of state by their cause.", "cause"),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: "readback", Name: "write_duration_seconds", Help: "How long writes that were sent took to end.",
			Buckets: []float64{0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60},
		}, []string{"outcome"}),
		stop: stop, done: make(chan struct{}),
	}
	for _, outcome := range []devices.Outcome{devices.Verified, devices.Denied, devices.Failed, devices.Unknown, devices.Superseded} {
		m.writes.WithLabelValues(string(outcome)) // a rate needs the zero before the first one
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.writes, m.unverified, m.denials, m.events, m.latency, house{h, opts},
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.Handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
	go m.follow(ctx, h.Journal, h.Journal.Head())
	return m
}

// Stop ends the counting.
func (m *Metrics) Stop() {
	m.stop()
	<-m.done
}

func (m *Metrics) follow(ctx context.Context, feed *journal.Journal, cursor int64) {
	defer close(m.done)
	for ctx.Err() == nil {
		items, err := feed.Next(ctx, cursor)
		if err != nil {
			_ = clock.Sleep(ctx, time.Second)
		}
		for _, item := range items {
			cursor = item.Cursor
			m.count(item)
		}
	}
}

func (m *Metrics) count(item journal.Item) {
	if item.Event != nil {
		m.events.WithLabelValues(string(item.Event.Cause)).Inc()
	}
	r := item.Receipt
	if r == nil || r.DryRun || !r.Outcome.Final() {
		return
	}
	m.writes.WithLabelValues(string(r.Outcome)).Inc()
	switch r.Outcome {
	case devices.Denied:
		m.denials.WithLabelValues(r.Rule).Inc()
	case devices.Failed, devices.Unknown:
		if !r.Already {
			m.unverified.WithLabelValues(r.Device).Inc()
		}
	}
	if r.Sent {
		m.latency.WithLabelValues(string(r.Outcome)).Observe(r.Millis / 1000)
	}
}
