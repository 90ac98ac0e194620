package main

import (
	"errors"
	"fmt"
	"time"
)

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
	engineCPU = statOf(p.pid).cpu - engineCPU
	postgresCPU = familyCPU(b.postmaster) - postgresCPU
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
