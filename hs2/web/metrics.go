package web

import (
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"skep/session"
)

func metrics(engine *session.Engine) http.Handler {
	durations := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "skep_statement_duration_seconds", Help: "Statements that have ended, and how long they took.",
		Buckets: prometheus.ExponentialBuckets(0.001, 4, 12),
	}, []string{"pool", "outcome"})
	engine.Watch(func(q session.Query) {
		durations.WithLabelValues(q.Pool, strings.ToLower(string(q.State))).Observe(q.Elapsed.Seconds())
	})
	registry := prometheus.NewRegistry()
	registry.MustRegister(durations, prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { collect(engine.Load(), out) }),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

func collect(load session.Load, out chan<- prometheus.Metric) {
	var labels, values []string
	report := func(name, help string, value float64) {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("skep_"+name, help, labels, nil), kind, value, values...)
	}
	report("workers", "Tasks that can run at once.", float64(load.Workers))
	report("sessions", "Open sessions.", float64(load.Sessions))
	report("memory_bytes", "Memory that queries, results and cached tables hold.", float64(load.Memory))
	report("memory_limit_bytes", "The most that they may hold.", float64(load.MemoryLimit))
	report("spill_bytes", "Size of the temporary files.", float64(load.Spilled))
	report("spill_written_bytes_total", "Written to temporary files.", float64(load.SpilledSoFar))
	for _, p := range load.Pools {
		labels, values = []string{"pool"}, []string{p.Name}
		report("pool_running_queries", "Queries that have a place in the pool.", float64(p.Running))
		report("pool_queued_queries", "Queries that wait for a place.", float64(p.Queued))
		report("pool_memory_bytes", "Memory that the pool's queries hold.", float64(p.MemoryUsed))
		report("pool_worker_seconds_total", "Time for which the pool has held workers.", p.Time.Seconds())
	}
}
