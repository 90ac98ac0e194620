package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

func init() {
	measurements = append(measurements,
		measurement{"postgres-source", (*bench).postgresSource}, measurement{"relay", (*bench).relay}, measurement{"avro", (*bench).avro})
}

const (
	salesTable = `CREATE TABLE sales (id bigint PRIMARY KEY, shop int, amount numeric(10, 2), sold_at timestamp);
		ALTER TABLE sales REPLICA IDENTITY FULL`
	// Each transaction has 80 inserts, 10 updates and 10 deletes.
	changeSales = `DO $$ BEGIN FOR i IN 0 .. %d / 100 - 1 LOOP
		PERFORM set_config('synchronous_commit', 'off', true);
		INSERT INTO sales SELECT id, id %% 265, id %% 5000 / 100.0, timestamp '2025-10-01' + id * interval '4 ms'
		FROM generate_series(80 * i, 80 * i + 79) AS id;
		UPDATE sales SET amount = amount + 1 WHERE id BETWEEN 80 * i AND 80 * i + 9;
		DELETE FROM sales WHERE id BETWEEN 80 * i + 10 AND 80 * i + 19;
		COMMIT;
	END LOOP; END $$`
	salesDiffer = `WITH want AS (SELECT date_trunc('hour', sold_at), shop, count(*), sum(amount) FROM sales GROUP BY 1, 2)
		SELECT EXISTS ((TABLE want EXCEPT TABLE results) UNION ALL (TABLE results EXCEPT TABLE want))`
	dropSlots = `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()`
)

// inDatabase has pgweir keep its state, and look for source tables, in a database.
func inDatabase(e engine, db *database, flags ...string) engine {
	return engine{e.name, func(w workload, live bool) []string {
		return slices.Concat(e.command(w, live), []string{"--postgres", db.jdbc}, flags)
	}}
}

// timeWhole times a program from its start to its exit.
func (b *bench) timeWhole(e engine, w workload, topic string, db *database) (sample, error) {
	began := time.Now()
	p, err := b.launch(e, w, topic, db, false)
	if err != nil {
		return sample{}, err
	}
	defer p.stop()
	<-p.exited
	return sample{events: w.events, elapsed: p.ended.Sub(began), engineCPU: p.cpu, peak: p.peak.Load()}, p.err
}

// medianRun returns the run that took the median time.
func medianRun(runs []sample) sample {
	slices.SortFunc(runs, func(a, b sample) int { return cmp.Compare(a.elapsed, b.elapsed) })
	return runs[len(runs)/2]
}

func (s sample) summary(unit string) string {
	return fmt.Sprintf("%s %s/s, %s ns of CPU each, %d MB", count(s.rate()), unit, count(s.perEvent(s.engineCPU)), s.peak/million)
}

// postgresSource has pgweir aggregate, and pg_recvlogical discard, the same changes from twin slots.
func (b *bench) postgresSource() ([]finding, error) {
	w := workload{job: "table_changes", setup: salesTable, events: cmp.Or(b.events, 2*million)}
	var ours, theirs, snapshots []sample
	for range b.runs {
		samples, err := b.followChanges(w)
		if err != nil {
			return nil, err
		}
		ours = append(ours, samples[0])
		theirs = append(theirs, samples[1])
		snapshots = append(snapshots, samples[2])
	}
	return []finding{
		{"pg_recvlogical", medianRun(theirs).summary("changes")},
		{"pgweir", fmt.Sprintf("%s; %.2f of pg_recvlogical's speed", medianRun(ours).summary("changes"), medianRun(ours).rate()/medianRun(theirs).rate())},
		{"pgweir's snapshot", medianRun(snapshots).summary("rows")},
	}, nil
}

// followChanges times pgweir, pg_recvlogical, and then a new job's snapshot of the table.
func (b *bench) followChanges(w workload) (samples [3]sample, err error) {
	pgweir, err := b.pgweir()
	if err != nil {
		return samples, err
	}
	db, err := b.freshDatabase(pgweir, w)
	if err != nil {
		return samples, err
	}
	defer db.close()
	defer db.dropSlots(&err)
	if _, err := b.timeWhole(inDatabase(pgweir, db), w, "", db); err != nil {
		return samples, err
	}
	var publication, end string
	err = db.QueryRow(b.ctx, `SELECT r.slot_name FROM pgweir.replication_slots AS r, pg_copy_logical_replication_slot(r.slot_name, 'pgweir_bench_twin')`).Scan(&publication)
	if err == nil {
		_, err = db.Exec(b.ctx, fmt.Sprintf(changeSales, w.events))
	}
	if err == nil {
		err = db.QueryRow(b.ctx, `SELECT pg_logical_emit_message(true, 'bench', '')::text`).Scan(&end)
	}
	if err != nil {
		return samples, err
	}
	config := db.Config()
	recvlogical := engine{"pg_recvlogical", func(workload, bool) []string {
		return []string{"env", "PGPASSWORD=" + config.Password, "pg_recvlogical", "--start", "--no-loop", "--slot=pgweir_bench_twin", "--endpos=" + end,
			"--host=" + config.Host, fmt.Sprint("--port=", config.Port), "--username=" + config.User, "--dbname=dbname=" + db.name + " sslmode=disable",
			"--option=proto_version=1", "--option=publication_names=" + publication, "--file=" + os.DevNull, "--fsync-interval=0"}
	}}
	for i, e := range []engine{inDatabase(pgweir, db), recvlogical, inDatabase(pgweir, db, "--name", "snapshot")} {
		samples[i], err = b.timeWhole(e, w, "", db)
		if err != nil {
			return samples, err
		}
		var differ bool
		if err := db.QueryRow(b.ctx, salesDiffer).Scan(&differ); err != nil || differ {
			return samples, cmp.Or(err, fmt.Errorf("the results differ from GROUP BY on the table; see the database %s", db.name))
		}
	}
	return samples, db.QueryRow(b.ctx, `SELECT count(*) FROM sales`).Scan(&samples[2].events)
}

// dropSlots keeps a database that is left for inspection from retaining WAL.
func (db *database) dropSlots(failure *error) {
	_, err := db.Exec(context.Background(), dropSlots)
	*failure = errors.Join(*failure, err)
}

// relay times a job from one topic to another, until its last Kafka transaction has committed.
func (b *bench) relay() ([]finding, error) {
	w := workload{job: "relay", data: uniformClicks(million), events: cmp.Or(b.events, 3*million)}
	var runs []sample
	for range b.runs {
		s, err := b.relayOnce(w)
		if err != nil {
			return nil, err
		}
		runs = append(runs, s)
	}
	return []finding{{"Kafka to Kafka through Postgres", medianRun(runs).summary("records")}}, nil
}

func (b *bench) relayOnce(w workload) (s sample, err error) {
	const relayed = topicPrefix + "relayed"
	pgweir, err := b.pgweir()
	if err != nil {
		return s, err
	}
	topic, err := b.preload(w)
	if err != nil {
		return s, err
	}
	if err := b.createTopic(relayed, defaultPartitions); err != nil {
		return s, err
	}
	db, err := b.freshDatabase(pgweir, w)
	if err != nil {
		return s, err
	}
	defer db.close()
	defer db.dropSlots(&err)
	s, err = b.timeWhole(inDatabase(pgweir, db), w, topic, db)
	if err != nil {
		return s, err
	}
	// Transaction markers take offsets too.
	if stored := b.stored(relayed, defaultPartitions); stored < w.events {
		return s, fmt.Errorf("topic %s holds %d records of %d", relayed, stored, w.events)
	}
	return s, b.admin.DeleteTopic(relayed)
}
