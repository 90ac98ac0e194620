package tools

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

// There are 250 rows of state to an hour. The tables are unlogged
// only so that they fill sooner.
const fillJob = `
	ALTER TABLE pgweir.job_q1_state SET UNLOGGED; ALTER TABLE pgweir.dead_letters SET UNLOGGED; ALTER TABLE counts SET UNLOGGED;
	CREATE TEMPORARY TABLE hours AS SELECT timestamp '2025-10-01' - n * interval '1 hour' AS hour FROM generate_series(40000, 1, -1) AS n;
	INSERT INTO pgweir.slices (job, stage, slice_start, reach_start, reach_end, row_count, value_count)
	SELECT 'job', 1, hour, hour, hour + '1 hour', 250, 0 FROM hours;
	INSERT INTO pgweir.job_q1_state (slice_start, key_hash, k, row_count) SELECT hour, generate_series(1, 250), 'a', 1 FROM hours;
	INSERT INTO counts SELECT hour, 'a', generate_series(1, 100) FROM hours;
	INSERT INTO pgweir.dead_letters (job, insert_name, source, topic, partition, record_offset, part, payload, reason)
	SELECT 'job', 'counts', 'events', 'events', 0, n, 0, '{"v":"x"}', 'column v: "x' || n || '" is not an INT' FROM generate_series(1, 1000000) AS n;
	ANALYZE`

// BenchmarkLooking times status and the page beside 10 million rows of state, a
// million dead letters and 4 million result rows.
func BenchmarkLooking(b *testing.B) {
	d, topic := &desk{b, b.TempDir(), testenv.Postgres(b)}, testenv.Topic(b, 3)
	d.job(topic, "", windowed(hours, onClose))
	testenv.Produce(b, topic, 0, event("14:00:00"))
	d.run("run", "job.sql", "--until-end")
	d.query(fillJob)
	page := d.start("run", "job.sql", "--http", "0").await(`url=(\S+)`)
	require.Greater(b, d.awaitStatus("running", ".*").StateRows, int64(10_000_000))

	b.Run("view", func(b *testing.B) {
		for b.Loop() {
			d.query("SELECT * FROM pgweir.status")
		}
	})
	b.Run("status", func(b *testing.B) {
		for b.Loop() {
			d.run("status")
		}
	})
	b.Run("page", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			time.Sleep(time.Second / 2) // until the server's copy is stale
			b.StartTimer()
			_, body := get(b, page+"/page.json", "")
			require.Contains(b, body, `"stale":false`)
		}
	})
}
