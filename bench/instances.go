package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// instances measures several processes on one job: one that is bound by reading, and one by its commits.
func (b *bench) instances() (findings []finding, err error) {
	for _, w := range []workload{
		{job: "hourly", data: taxiRides, events: 20 * million},
		{job: "copy_keyless", data: uniformClicks(million), events: 5 * million},
	} {
		w.events = cmp.Or(b.events, w.events)
		var base sample
		for _, n := range []int{1, 2, 4} {
			s, locked, err := b.together(w, n)
			if err != nil {
				return nil, err
			}
			base = cmp.Or(base, s)
			findings = append(findings, finding{
				fmt.Sprintf("%s, %d at once", w.job, n), fmt.Sprintf("%s; committing %.0f%% of the time", s.against(base), 100*locked),
			})
		}
	}
	return findings, nil
}

// together times n instances, and returns the share of that time in which one held the job's lock.
// Kafka takes seconds to form a group, so they start at the end of the topic, and once each has its
// partitions the job's offsets are set back.
func (b *bench) together(w workload, n int) (s sample, locked float64, err error) {
	topic, err := b.preload(w)
	if err != nil {
		return s, 0, err
	}
	pgweir, err := b.atLatest(w)
	if err != nil {
		return s, 0, err
	}
	db, err := b.freshDatabase(pgweir, w)
	if err != nil {
		return s, 0, err
	}
	defer db.close()
	var processes []*process
	for range n {
		p, err := b.launch(pgweir, w, topic, db, true)
		if err != nil {
			return s, 0, err
		}
		defer p.stop()
		processes = append(processes, p)
	}
	err = processes[0].await("the group formed", func() (formed bool, _ error) {
		// This fails until the schema is there.
		_ = db.QueryRow(b.ctx, `SELECT count(DISTINCT owner) = $1 FROM pgweir.offsets`, n).Scan(&formed)
		return formed, nil
	})
	if err == nil {
		// Each instance looks once a second. The pause has them all waiting when the lock goes.
		_, err = db.Exec(b.ctx, `LOCK pgweir.offsets; UPDATE pgweir.offsets SET next_offset = 0; SELECT pg_sleep(1.2)`)
	}
	if err != nil {
		return s, 0, err
	}

	cpu := func() (sum time.Duration) {
		for _, p := range processes {
			sum += statOf(p.pid).cpu
		}
		return sum
	}
	began := time.Now()
	engineBefore := cpu()
	postgresBefore := familyCPU(b.postmaster)
	var looks, holds float64
	err = processes[0].await("the end", func() (done bool, err error) {
		var held float64
		time.Sleep(10 * time.Millisecond)
		err = db.QueryRow(b.ctx, `SELECT counted = $1, (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND granted) FROM pgweir.jobs`,
			w.events).Scan(&done, &held)
		looks++
		holds += held
		return done, err
	})
	s = sample{events: w.events, elapsed: time.Since(began), engineCPU: cpu() - engineBefore}
	s.totalCPU = s.engineCPU + familyCPU(b.postmaster) - postgresBefore
	for _, p := range processes {
		s.peak = max(s.peak, p.peak.Load())
	}
	return s, holds / looks, err
}

// atLatest returns pgweir with a copy of the workload's job that starts at the end of its topic.
func (b *bench) atLatest(w workload) (engine, error) {
	pgweir, err := b.pgweir()
	if err != nil {
		return pgweir, err
	}
	job, err := os.ReadFile(w.jobFile())
	if err != nil {
		return pgweir, err
	}
	path, binary := filepath.Join(b.scratch, "latest.sql"), pgweir.command(w, true)[0]
	pgweir.command = func(workload, bool) []string { return []string{binary, "run", path} }
	return pgweir, os.WriteFile(path, []byte(strings.ReplaceAll(string(job), "earliest-offset", "latest-offset")), 0o600)
}
