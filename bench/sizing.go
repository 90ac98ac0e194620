package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	liveRate = 5000 // events a second
	// sendEvery is how often the live events that are due are sent.
	sendEvery = 10 * time.Millisecond
)

// typicalJobs are the Nexmark queries that the sizing run watches: a copy, a sliding window,
// running totals, deduplication and a join.
var typicalJobs = []string{"q0", "q5", "q17", "q18", "q20"}

// sizing measures what live jobs cost, each beside the state of an hour's events. -events sets how many those are.
func (b *bench) sizing() (findings []finding, err error) {
	const topic = topicPrefix + "sizing"
	if err := b.createTopic(topic, defaultPartitions); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, b.deleteTopics(topic)) }()
	data := auctionData("", time.Second/liveRate)
	if err := b.fill(topic, defaultPartitions, data, 0, cmp.Or(b.events, liveRate*3600)); err != nil {
		return nil, err
	}
	var failures error
	for _, w := range nexmark {
		if !slices.Contains(typicalJobs, w.name) {
			continue
		}
		w.data = data
		result, err := b.watchLive(w, topic)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", w.name, err))
			continue
		}
		findings = append(findings, finding{fmt.Sprintf("%s at %s events/s", w.name, count(liveRate)), result})
	}
	return findings, failures
}

// watchLive has a new job read the topic, and then describes what it costs to follow further events.
func (b *bench) watchLive(w workload, topic string) (string, error) {
	pgweir, err := b.pgweir()
	if err != nil {
		return "", err
	}
	job := &liveJob{bench: b, topic: topic, data: w.data, sent: b.stored(topic, defaultPartitions)}
	job.db, err = b.freshDatabase(pgweir, w)
	if err != nil {
		return "", err
	}
	defer job.db.close()
	job.process, err = b.launch(pgweir, w, topic, job.db, true)
	if err != nil {
		return "", err
	}
	defer job.process.stop()
	if err := job.awaitCommit(); err != nil {
		return "", err
	}
	if err := job.db.settle(b.ctx); err != nil {
		return "", err
	}
	if err := job.stream(warmUp); err != nil {
		return "", err
	}

	before, err := job.spent()
	if err != nil {
		return "", err
	}
	began := time.Now()
	engineCPU := statOf(job.process.pid).cpu
	postgresCPU := familyCPU(b.postmaster)
	if err := job.stream(watchFor); err != nil {
		return "", err
	}
	elapsed := time.Since(began)
	engineCPU = statOf(job.process.pid).cpu - engineCPU
	postgresCPU = familyCPU(b.postmaster) - postgresCPU
	after, err := job.spent()
	if err != nil {
		return "", err
	}
	var stateBytes int64
	err = job.db.QueryRow(b.ctx, `
		SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
		WHERE relnamespace = 'pgweir'::regnamespace AND relkind = 'r'`).Scan(&stateBytes)
	share := func(cpu time.Duration) float64 { return 100 * cpu.Seconds() / elapsed.Seconds() }
	return fmt.Sprintf("%.1f%% of a core, Postgres %.1f%%; %s bytes of WAL for each event; %s MB of state; %d MB of memory", share(engineCPU), share(postgresCPU),
		count(float64(after.wal-before.wal)/(liveRate*watchFor.Seconds())), count(stateBytes/million), job.process.peak.Load()/million), err
}

// stream sends the next events at the live rate for some time, and waits until they are committed.
func (j *liveJob) stream(length time.Duration) error {
	client, err := j.producer(j.topic, kgo.ProducerLinger(0))
	if err != nil {
		return err
	}
	defer client.Close()
	message := j.data.open()
	began := time.Now()
	for due := time.Duration(0); due < length; due += sendEvery {
		time.Sleep(time.Until(began.Add(due)))
		var records []*kgo.Record
		for range liveRate * sendEvery / time.Second {
			records = append(records, &kgo.Record{Partition: int32(j.sent % defaultPartitions), Value: message(j.sent)})
			j.sent++
		}
		if err := client.ProduceSync(j.ctx, records...).FirstErr(); err != nil {
			return fmt.Errorf("send live events: %w", err)
		}
	}
	return j.awaitCommit()
}
