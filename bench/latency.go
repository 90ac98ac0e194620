package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"pgweir/internal/rides"
)

const (
	ridesPerMillisecond = 10
	liveTopic           = topicPrefix + "live"
	warmUp              = 10 * time.Second
	watchFor            = 20 * time.Second

	// These two are in bench/jobs/latency.sql.
	latencyWindow  = 100 * time.Millisecond
	watermarkDelay = time.Second

	// closingDelay is from a window's start to the event that closes it.
	closingDelay = latencyWindow - time.Millisecond + watermarkDelay
)

// flinkLatency takes every wait out of Flink's path, at some cost in throughput.
var flinkLatency = []string{
	"table.exec.mini-batch.enabled=false",
	"table.optimizer.agg-phase-strategy=ONE_PHASE",
	"pipeline.auto-watermark-interval=2ms",
	"execution.buffer-timeout.interval=1ms",
	"jdbc:sink.buffer-flush.interval=2ms",
}

// announce wakes the observer when rows commit. Polling would add its period to every
// sample, or take the cores from the engine.
const announce = `
	CREATE FUNCTION announce() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NOTIFY results; RETURN NULL; END';
	CREATE TRIGGER announce AFTER INSERT ON results EXECUTE FUNCTION announce();
	LISTEN results`

// A writer fills the table results from the live topic until ctx ends.
type writer func(ctx context.Context, db *database) error

// latency measures how long after the event that closes a window the first of its rows can be read.
// Each run gives a sample for each of 200 windows.
func (b *bench) latency() (findings []finding, err error) {
	w := workload{job: "latency", flink: flinkLatency, setup: announce}
	floor := engine{name: "floor"}
	engines := append(slices.DeleteFunc(slices.Clone(b.engines), func(e engine) bool { return e.name == streamsName }), floor)
	delays := map[string][]time.Duration{}
	for range b.runs {
		for _, e := range engines {
			write := b.engineWriter(e, w)
			if e.name == floor.name {
				write = b.writeBarely
			}
			more, err := b.closeToVisible(e, w, write)
			if err != nil {
				return nil, err
			}
			delays[e.name] = append(delays[e.name], more...)
		}
	}
	for _, e := range engines {
		sorted := slices.Sorted(slices.Values(delays[e.name]))
		percentile := func(p int) float64 { return sorted[(len(sorted)*p+99)/100-1].Seconds() * 1000 }
		findings = append(findings, finding{
			e.name + " at 10,000 events/s",
			fmt.Sprintf("median %.1f ms, p99 %.1f ms, worst %.1f ms, over %d windows", percentile(50), percentile(99), percentile(100), len(sorted)),
		})
	}
	return findings, nil
}

func (b *bench) engineWriter(e engine, w workload) writer {
	return func(ctx context.Context, db *database) error {
		p, err := b.launch(e, w, liveTopic, db, true)
		if err != nil {
			return err
		}
		defer p.stop()
		select {
		case <-ctx.Done():
			return nil
		case <-p.exited:
			return errors.Join(fmt.Errorf("%s has exited", e.name), p.err)
		}
	}
}

// writeBarely does less than any engine could: it decodes nothing, keeps no state, and
// commits one row when a window closes.
func (b *bench) writeBarely(ctx context.Context, db *database) error {
	conn, err := pgx.ConnectConfig(ctx, db.Config())
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(b.ctx) }()
	client, err := kgo.NewClient(kgo.SeedBrokers(b.brokers...), kgo.ConsumeTopics(liveTopic))
	if err != nil {
		return err
	}
	defer client.Close()
	var (
		newest  [defaultPartitions]time.Time
		written time.Time
	)
	for {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		fetches.EachRecord(func(r *kgo.Record) { newest[r.Partition] = r.Timestamp })
		closed := slices.MinFunc(newest[:], time.Time.Compare).Add(-closingDelay).Truncate(latencyWindow)
		if closed.After(written) {
			if _, err := conn.Exec(ctx, `INSERT INTO results VALUES ($1, 0, 0, 0)`, closed.UTC()); err != nil {
				return err
			}
			written = closed
		}
	}
}

func (b *bench) closeToVisible(e engine, w workload, write writer) (delays []time.Duration, err error) {
	if err := b.createTopic(liveTopic, defaultPartitions); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, b.deleteTopics(liveTopic)) }()
	db, err := b.freshDatabase(e, w)
	if err != nil {
		return nil, err
	}
	defer db.close()
	enough := errors.New("enough windows have been timed")
	group, ctx := errgroup.WithContext(b.ctx)
	group.Go(func() error { return b.sendLive(ctx) })
	group.Go(func() error { return write(ctx, db) })
	group.Go(func() (err error) {
		delays, err = observe(ctx, db)
		if err != nil {
			return err
		}
		return enough
	})
	if err := group.Wait(); !errors.Is(err, enough) {
		return nil, err
	}
	return delays, nil
}

// observe times each window from when its closing event was due. A producer that falls
// behind counts against the engine.
func observe(ctx context.Context, db *database) (delays []time.Duration, err error) {
	var next time.Time // the start of the first window still to be timed
	for len(delays) < int(watchFor/latencyWindow) {
		if _, err := db.WaitForNotification(ctx); err != nil {
			return nil, err
		}
		var newest time.Time
		if err := db.QueryRow(ctx, `SELECT max(window_start) FROM results`).Scan(&newest); err != nil {
			return nil, err
		}
		now := time.Now()
		if next.IsZero() {
			next = now.Add(warmUp).Truncate(latencyWindow)
		}
		for ; !next.After(newest); next = next.Add(latencyWindow) {
			delays = append(delays, now.Sub(next.Add(closingDelay)))
		}
	}
	return delays, nil
}

// sendLive sends rides until ctx ends. Each millisecond's rides carry its time, and reach every partition.
func (b *bench) sendLive(ctx context.Context) error {
	client, err := b.producer(liveTopic, kgo.ProducerLinger(0))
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
				ride := generator.Next(due).AppendJSON(nil)
				records = append(records, &kgo.Record{Partition: int32(sent % defaultPartitions), Timestamp: due, Value: ride})
				sent++
			}
		}
		if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil && ctx.Err() == nil {
			return fmt.Errorf("send live rides: %w", err)
		}
	}
	return nil
}
