package web

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate"
)

// metrics counts this instance's commits. Prometheus keeps the label job for itself,
// so the job's name is in pgweir_job.
type metrics struct {
	registry         *prometheus.Registry
	factory          promauto.Factory
	records, overdue prometheus.Counter
	failing          prometheus.Gauge
	outcomes, rows   *prometheus.CounterVec
	commits          prometheus.Histogram
	lastCommit       prometheus.Gauge
}

func newMetrics(job *plan.Job, from *cached[snapshot]) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	labelled := prometheus.WrapRegistererWith(prometheus.Labels{"pgweir_job": job.Name}, m.registry)
	labelled.MustRegister(jobGauges{from: from, zone: job.Settings.Zone})
	m.factory = promauto.With(labelled)
	m.records = m.factory.NewCounter(prometheus.CounterOpts{Name: "pgweir_records_total", Help: "Records that this instance has read and committed."})
	m.overdue = m.factory.NewCounter(prometheus.CounterOpts{
		Name: "pgweir_overdue_total", Help: "Records that this instance has counted after the watermark had closed their window.",
	})
	m.failing = m.factory.NewGauge(prometheus.GaugeOpts{
		Name: "pgweir_failing", Help: "1 while an INSERT of the job rejects, refuses or drops as late most of what it gets.",
	})
	m.outcomes = m.factory.NewCounterVec(prometheus.CounterOpts{Name: "pgweir_outcomes_total", Help: "Their outcomes, one in each INSERT."}, []string{"outcome"})
	m.rows = m.factory.NewCounterVec(prometheus.CounterOpts{Name: "pgweir_result_rows_total", Help: "Result rows that this instance has made."}, []string{"outcome"})
	m.commits = m.factory.NewHistogram(prometheus.HistogramOpts{
		Name: "pgweir_commit_duration_seconds", Help: "How long commits took.", Buckets: prometheus.ExponentialBuckets(0.001, 2, 15),
	})
	m.lastCommit = m.factory.NewGauge(prometheus.GaugeOpts{Name: "pgweir_last_commit_timestamp_seconds", Help: "When this instance last committed."})
	m.count(&pgstate.Report{}) // so that each series starts at 0
	return m
}

func (m *metrics) watch(health func() error) {
	m.factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "pgweir_healthy", Help: "1 while /healthz answers 200."}, func() float64 {
		if health() != nil {
			return 0
		}
		return 1
	})
}

func (m *metrics) add(report *pgstate.Report) {
	m.count(report)
	m.commits.Observe(report.Took.Seconds())
	m.failing.Set(float64(min(len(report.Failing), 1)))
	m.lastCommit.SetToCurrentTime()
}

func (m *metrics) count(r *pgstate.Report) {
	m.records.Add(float64(r.Records))
	m.overdue.Add(float64(r.Overdue))
	// A counter panics if it is asked to go down.
	for outcome, n := range map[string]int64{"counted": r.Counted, "filtered": r.Filtered, "late": r.Late, "rejected": r.Rejected} {
		m.outcomes.WithLabelValues(outcome).Add(float64(max(n, 0)))
	}
	for outcome, n := range map[string]int64{"published": r.Published, "corrected": r.Corrected, "refused": r.Refused} {
		m.rows.WithLabelValues(outcome).Add(float64(max(n, 0)))
	}
}

// jobGauges reports on the whole job, from Postgres. While that can't be read, its
// series are absent.
type jobGauges struct {
	from *cached[snapshot]
	zone *time.Location
}

// Describe says nothing, since the partitions and slots come and go.
func (jobGauges) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (g jobGauges) Collect(out chan<- prometheus.Metric) {
	last := g.from.get(readTimeout)
	if last.Value == nil || last.Trouble != nil || last.AgeMillis > staleMillis {
		return
	}
	job := last.Value.Status
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
	}
	gauge("pgweir_instances", "Processes that run the job.", float64(job.Instances), nil)
	gauge("pgweir_warnings", "Sentences in the warnings of pgweir.status.", float64(len(job.Warnings)), nil)
	gauge("pgweir_open_windows", "Windows with events that the watermark has not closed.", float64(job.OpenWindows), nil)
	gauge("pgweir_refused_rows", "Result rows that can't be published now.", float64(job.Refused), nil)
	gauge("pgweir_unsent_rows", "Rows of Kafka sinks that are committed and not yet in Kafka.", float64(job.Unsent), nil)
	gauge("pgweir_state_rows", "Rows of state.", float64(job.StateRows), nil)
	gauge("pgweir_state_bytes", "The size of the job's own tables.", float64(job.StateBytes), nil)
	if job.Watermark != nil {
		if at, err := time.ParseInLocation("2006-01-02T15:04:05", *job.Watermark, g.zone); err == nil {
			gauge("pgweir_watermark_timestamp_seconds", "The job's watermark, read in its time zone.", float64(at.UnixMilli())/1000, nil)
		}
	}
	for _, p := range job.Partitions {
		gauge("pgweir_lag_"+p.Unit, "What is left to read in a partition.", float64(p.Lag),
			prometheus.Labels{"source": p.Source, "topic": p.Topic, "partition": strconv.Itoa(int(p.Partition))})
	}
	for _, operator := range job.Operators {
		gauge("pgweir_operator_state_bytes", "The size of an operator's tables.", float64(operator.StateBytes),
			prometheus.Labels{"stage": strconv.Itoa(operator.Stage), "kind": operator.Kind})
	}
	for _, slot := range job.Slots {
		gauge("pgweir_slot_retained_bytes", "WAL that a replication slot keeps.", float64(slot.RetainedBytes), prometheus.Labels{"slot": slot.Name})
	}
}
