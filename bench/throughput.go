package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

// firstRecords is more than an engine receives from Kafka in starting up, and less than its first fetch.
const firstRecords = 100 << 10

// A sample is one timed run, or the medians of several.
type sample struct {
	events    int
	elapsed   time.Duration
	engineCPU time.Duration
	totalCPU  time.Duration // the engine's and Postgres'
	peak      int64         // resident bytes of the largest instance
	results   digest
}

func (s sample) rate() float64 { return float64(s.events) / s.elapsed.Seconds() }

func (s sample) perEvent(cpu time.Duration) float64 { return float64(cpu) / float64(s.events) }

// timeRun times an engine that has just been launched, from when it receives records until it
// has exited. Every engine's start-up is thus left out in the same way.
func (b *bench) timeRun(p *process, events int) (sample, error) {
	s := sample{events: events}
	for received := uint64(0); received <= firstRecords; time.Sleep(5 * time.Millisecond) {
		if !p.running() {
			return s, cmp.Or(p.err, errors.New("the engine was never seen reading Kafka: too few events?"))
		}
		n, err := receivedFrom(p.pid, b.kafkaPort)
		if err != nil {
			return s, err
		}
		received = n
	}
	began := time.Now()
	engineBefore := statOf(p.pid).cpu
	postgresBefore := familyCPU(b.postmaster)
	<-p.exited
	s.elapsed = p.ended.Sub(began)
	s.engineCPU = p.cpu - engineBefore
	s.peak = p.peak.Load()
	s.totalCPU = s.engineCPU + familyCPU(b.postmaster) - postgresBefore
	return s, p.err
}

// A trial is one way to run a workload.
type trial struct {
	engine   engine
	workload workload
}

func (b *bench) runOnce(t trial) (s sample, err error) {
	topic, err := b.preload(t.workload)
	if err != nil {
		return s, err
	}
	db, err := b.freshDatabase(t.engine, t.workload)
	if err != nil {
		return s, err
	}
	defer db.close()
	defer func() { err = errors.Join(err, os.RemoveAll(b.runDir())) }()
	if t.engine.name == streamsName {
		defer func() { err = errors.Join(err, b.deleteTopics(streamsPrefix)) }()
	}
	if t.workload.roundTrip > 0 {
		stopProxy, err := db.moveAway(t.workload.roundTrip)
		if err != nil {
			return s, err
		}
		defer stopProxy()
	}
	p, err := b.launch(t.engine, t.workload, topic, db, false)
	if err != nil {
		return s, err
	}
	defer p.stop()
	s, err = b.timeRun(p, t.workload.events)
	if err != nil {
		return s, err
	}
	if err := db.stopVacuum(b.ctx); err != nil {
		return s, err
	}
	s.results, err = db.digest(b.ctx)
	if errors.Is(err, errNoResults) && t.workload.rowsVary {
		err = nil // Flink drops the window that is open when its input ends
	}
	b.log.Info("ran", "workload", t.workload.name, "engine", t.engine.name,
		"elapsed", s.elapsed.Round(time.Millisecond), "cpu", s.engineCPU.Round(time.Millisecond), "rows", s.results.rows)
	return s, err
}

// alternate runs the trials in turn, b.runs times over, and returns each one's medians. All runs of
// the same job over the same events and tables must leave the same rows.
func (b *bench) alternate(trials []trial) ([]sample, error) {
	type question struct {
		job, setup, data string
		events           int
	}
	answers, samples := map[question]digest{}, make([][]sample, len(trials))
	for range b.runs {
		for i, t := range trials {
			s, err := b.runOnce(t)
			if err != nil {
				return nil, err
			}
			q := question{t.workload.job, t.workload.setup, t.workload.data.name, t.workload.events}
			if first, seen := answers[q]; seen && first != s.results {
				return nil, fmt.Errorf("the results differ: %s wrote %d rows, not the same as the first run's %d; see the databases pgweir_bench_*",
					t.engine.name, s.results.rows, first.rows)
			}
			answers[q] = s.results
			samples[i] = append(samples[i], s)
		}
	}
	medians := make([]sample, len(trials))
	for i, runs := range samples {
		medians[i] = medianOf(runs)
	}
	return medians, nil
}

// medianOf returns the medians of some runs' figures.
func medianOf(runs []sample) sample {
	s := runs[0]
	s.elapsed = median(runs, func(s sample) time.Duration { return s.elapsed })
	s.engineCPU = median(runs, func(s sample) time.Duration { return s.engineCPU })
	s.totalCPU = median(runs, func(s sample) time.Duration { return s.totalCPU })
	s.peak = median(runs, func(s sample) int64 { return s.peak })
	return s
}

func median[Run any, T ~int64](runs []Run, of func(Run) T) T {
	var values []T
	for _, run := range runs {
		values = append(values, of(run))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
