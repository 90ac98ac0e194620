package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// pgweir returns the engine that most measurements are about.
func (b *bench) pgweir() (engine, error) {
	i := slices.IndexFunc(b.engines, func(e engine) bool { return e.name == pgweirName })
	if i < 0 {
		return engine{}, errors.New("this measures pgweir alone: add it to -engines")
	}
	return b.engines[i], nil
}

// against describes a sample, and how it compares with a base.
func (s sample) against(base sample) string {
	return fmt.Sprintf("%s events/s (%.2fx), %s ns CPU/event with Postgres (%.2fx), %d MB", count(s.rate()), s.rate()/base.rate(),
		count(s.perEvent(s.totalCPU)), s.perEvent(s.totalCPU)/base.perEvent(base.totalCPU), s.peak/million)
}

// compare runs trials and describes each against the first.
func (b *bench) compare(trials []trial) (findings []finding, err error) {
	samples, err := b.alternate(trials)
	for i, s := range samples {
		findings = append(findings, finding{trials[i].workload.name, s.against(samples[0])})
	}
	return findings, err
}

// contrast measures pgweir on workloads that differ in one respect. The last is the largest: -events
// sets its size, and the others keep their proportion.
func contrast(variants ...workload) func(*bench) ([]finding, error) {
	return func(b *bench) ([]finding, error) {
		pgweir, err := b.pgweir()
		if err != nil {
			return nil, err
		}
		largest := variants[len(variants)-1].events
		var trials []trial
		for _, w := range variants {
			w.events = w.events * cmp.Or(b.events, largest) / largest
			trials = append(trials, trial{pgweir, w})
		}
		return b.compare(trials)
	}
}

// retainedState grows one job's state, and at three sizes starts it on a further stretch of events.
// Growing the state is slow, so this runs once.
func (b *bench) retainedState() (findings []finding, err error) {
	pgweir, err := b.pgweir()
	if err != nil {
		return nil, err
	}
	const topic = topicPrefix + "state"
	w, largest := workload{job: "state", data: newUserClicks}, cmp.Or(b.events, 10*million)
	if err := b.createTopic(topic, defaultPartitions); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, b.deleteTopics(topic)) }()
	db, err := b.freshDatabase(pgweir, w)
	if err != nil {
		return nil, err
	}
	defer db.close()

	stored := 0
	// advance has the job read up to an event, and times the run and its first commit.
	advance := func(end int) (s sample, firstCommit time.Duration, err error) {
		first := stored
		if err := b.fill(topic, defaultPartitions, w.data, first, end); err != nil {
			return s, 0, err
		}
		stored = end
		started := time.Now()
		p, err := b.launch(pgweir, w, topic, db, false)
		if err != nil {
			return s, 0, err
		}
		defer p.stop()
		committed := make(chan error, 1)
		go func() {
			err := p.await("its first commit", func() (seen bool, err error) {
				err = db.QueryRow(b.ctx, `SELECT EXISTS (SELECT FROM results WHERE user_id >= $1)`, first).Scan(&seen)
				return seen, err
			})
			firstCommit = time.Since(started)
			committed <- err
		}()
		s, err = b.timeRun(p, end-first)
		if err != nil {
			p.stop()
		}
		err = cmp.Or(err, <-committed)
		return s, firstCommit, err
	}

	var base sample
	for _, rows := range []int{0, largest / 10, largest} {
		if rows > stored {
			if _, _, err := advance(rows); err != nil {
				return nil, err
			}
		}
		s, firstCommit, err := advance(rows + largest/20)
		if err != nil {
			return nil, err
		}
		base = cmp.Or(base, s)
		findings = append(findings, finding{
			fmt.Sprintf("start beside %s rows", count(rows)),
			fmt.Sprintf("first commit after %d ms; %s", firstCommit.Milliseconds(), s.against(base)),
		})
	}
	return findings, nil
}
