package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/internal/rides"
)

const (
	ridesPerMillisecond = 10
	warmUp              = 10 * time.Second
	watchFor            = 20 * time.Second

	// These two are in bench/jobs/latency.sql.
	latencyWindow  = 100 * time.Millisecond
	watermarkDelay = time.Second
)

// flinkLatency takes every wait out of Flink's path, at some cost in throughput.
var flinkLatency = []string{
	"table.exec.mini-batch.enabled=false",
	"table.optimizer.agg-phase-strategy=ONE_PHASE",
	"pipeline.auto-watermark-interval=2ms",
	"execution.buffer-timeout.interval=1ms",
	"jdbc:sink.buffer-flush.interval=2ms",
}

// latency measures how long after the event that closes a window the first of its rows can be read.
// It runs once for each engine, and that gives a sample for each of 200 windows.
func (b *bench) latency() (findings []finding, err error) {
	for _, e := range b.engines {
		if e.name == streamsName {
			continue
		}
		delays, err := b.closeToVisible(e)
		if err != nil {
			return nil, err
		}
		slices.Sort(delays)
		percentile := func(p int) float64 { return delays[(len(delays)*p+99)/100-1].Seconds() * 1000 }
		findings = append(findings, finding{
			e.name + " at 10,000 events/s",
			fmt.Sprintf("median %.0f ms, p99 %.0f ms, worst %.0f ms, over %d windows", percentile(50), percentile(99), percentile(100), len(delays)),
		})
	}
	return findings, nil
}

func (b *bench) closeToVisible(e engine) (delays []time.Duration, err error) {
	const topic = topicPrefix + "live"
	w := workload{job: "latency", flink: flinkLatency}
	if err := b.createTopic(topic, defaultPartitions); err != nil {
		return nil, err
	}
	db, err := b.freshDatabase(e, w)
	if err != nil {
		return nil, err
	}
	defer db.close()
	p, err := b.launch(e, w, topic, db, true)
	if err != nil {
		return nil, err
	}
	defer p.stop()
	sending, stopSending := context.WithCancel(b.ctx)
	sent := make(chan error, 1)
	go func() {
		sent <- b.sendLive(sending, topic)
		p.kill() // without events no window would ever close
	}()
	defer func() { stopSending(); err = errors.Join(<-sent, err, b.deleteTopics(topic)) }()

	var next time.Time // the start of the first window still to be timed
	err = p.await("the last window", func() (bool, error) {
		var newest *time.Time
		if err := db.QueryRow(b.ctx, `SELECT max(window_start) FROM results`).Scan(&newest); err != nil || newest == nil {
			return false, err
		}
		now := time.Now()
		if next.IsZero() {
			next = now.Add(warmUp).Truncate(latencyWindow)
		}
		for ; !next.After(*newest); next = next.Add(latencyWindow) {
			// The closing event was due then. A producer that falls behind counts against the engine.
			due := next.Add(latencyWindow - time.Millisecond + watermarkDelay)
			delays = append(delays, now.Sub(due))
		}
		return len(delays) >= int(watchFor/latencyWindow), nil
	})
	return delays, err
}

// sendLive sends rides until ctx ends. Each millisecond's rides carry its time, and reach every partition.
func (b *bench) sendLive(ctx context.Context, topic string) error {
	client, err := b.producer(topic, kgo.ProducerLinger(0))
	if err != nil {
		return err
	}
	defer client.Close()
	generator, sent := rides.New(1, 0), 0
	for due := time.Now().Truncate(time.Millisecond); ctx.Err() == nil; {
		time.Sleep(time.Until(due))
		var records []*kgo.Record
		for now := time.Now(); !due.After(now); due = due.Add(time.Millisecond) {
			for range ridesPerMillisecond {
				records = append(records, &kgo.Record{Partition: int32(sent % defaultPartitions), Value: generator.Next(due).AppendJSON(nil)})
				sent++
			}
		}
		if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil && ctx.Err() == nil {
			return fmt.Errorf("send live rides: %w", err)
		}
	}
	return nil
}

// idle watches a job that has read its topic and flushed its last window.
func (b *bench) idle() ([]finding, error) {
	pgweir, err := b.pgweir()
	if err != nil {
		return nil, err
	}
	w := workload{job: "hourly", data: taxiRides, events: 10_000} // all in one window, which only idleness publishes
	topic, err := b.preload(w)
	if err != nil {
		return nil, err
	}
	db, err := b.freshDatabase(pgweir, w)
	if err != nil {
		return nil, err
	}
	defer db.close()
	p, err := b.launch(pgweir, w, topic, db, true)
	if err != nil {
		return nil, err
	}
	defer p.stop()
	err = p.await("flushing its window", func() (flushed bool, err error) {
		err = db.QueryRow(b.ctx, `SELECT EXISTS (TABLE results)`).Scan(&flushed)
		return flushed, err
	})
	if err != nil {
		return nil, err
	}

	var position string
	if err := db.QueryRow(b.ctx, `SELECT pg_current_wal_lsn()::text`).Scan(&position); err != nil {
		return nil, err
	}
	engineCPU, postgresCPU := statOf(p.pid).cpu, familyCPU(b.postmaster)
	select {
	case <-p.exited:
		return nil, errors.Join(errors.New("the idle job exited"), p.err)
	case <-time.After(watchFor):
	}
	engineCPU, postgresCPU = statOf(p.pid).cpu-engineCPU, familyCPU(b.postmaster)-postgresCPU
	var wal int64
	if err := db.QueryRow(b.ctx, `SELECT (pg_current_wal_lsn() - $1::pg_lsn)::bigint`, position).Scan(&wal); err != nil {
		return nil, err
	}
	share := func(cpu time.Duration) float64 { return 100 * cpu.Seconds() / watchFor.Seconds() }
	return []finding{{
		fmt.Sprint("nothing to read for ", watchFor),
		fmt.Sprintf("%.2f%% of a core, Postgres %.2f%%; %s bytes of WAL on the whole server", share(engineCPU), share(postgresCPU), count(wal)),
	}}, nil
}
