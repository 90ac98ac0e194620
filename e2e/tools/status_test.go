package tools

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
	"pgweir/pgstate/trend"
)

const neverIdle = "table.exec.source.idle-timeout=0"

func TestSentence(t *testing.T) {
	const (
		waited  = ", and with table.exec.source.idle-timeout at 0 it is waited for however long it is silent"
		patient = "table.exec.source.idle-timeout=1h"
		hasty   = "table.exec.source.idle-timeout=100ms"
	)
	two := [][]string{{event("14:10:00"), event("15:20:00")}, {event("14:41:10")}}
	soon := time.Now().UTC().Add(2 * time.Hour).Format(time.DateTime)
	for name, c := range map[string]struct {
		statements, options string
		set                 []string
		partitions          [][]string
		sentence            string
		open                int64
		openRows            string // of the _open view
	}{
		"a slow partition": {
			statements: windowed(hours, onClose), set: []string{patient}, partitions: two, open: 2,
			sentence: "window 2025-10-01 14:00-15:00 closes when partition 1 of TOPIC passes 15:00:05; it is at 14:41:10, and is passed over after 3600 s of silence",
			openRows: "14:00-15:00 2,15:00-16:00 1",
		},
		"an empty partition": {
			statements: windowed(hours, onClose), set: []string{neverIdle}, partitions: [][]string{{}, {event("23:30:00")}}, open: 1,
			sentence: "window 2025-10-01 23:00-2025-10-02 00:00 closes when partition 0 of TOPIC passes 2025-10-02 00:00:05; it has had no record yet" + waited,
		},
		"sliding windows": {
			statements: windowed(`HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '30' MINUTE, INTERVAL '1' HOUR)`, onClose),
			set:        []string{neverIdle}, partitions: two, open: 3,
			sentence: "window 2025-10-01 14:00-15:00 closes when partition 1 of TOPIC passes 15:00:05; it is at 14:41:10" + waited,
			openRows: "14:00-15:00 2,14:30-15:30 2,15:00-16:00 1",
		},
		"cumulating windows": {
			statements: windowed(`CUMULATE(TABLE events, DESCRIPTOR(ts), INTERVAL '15' MINUTE, INTERVAL '1' HOUR)`, onClose),
			set:        []string{neverIdle}, partitions: two, open: 5,
			sentence: "window 2025-10-01 14:00-14:45 closes when partition 1 of TOPIC passes 14:45:05; it is at 14:41:10" + waited,
			openRows: "14:00-14:45 2,14:00-15:00 2,15:00-15:30 1,15:00-15:45 1,15:00-16:00 1",
		},
		"windows with an offset": {
			statements: windowed(`TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' HOUR, INTERVAL '50' MINUTE)`, onClose),
			set:        []string{neverIdle}, partitions: two, open: 2,
			sentence: "window 2025-10-01 13:50-14:50 closes when partition 1 of TOPIC passes 14:50:05; it is at 14:41:10" + waited,
			openRows: "13:50-14:50 2,14:50-15:50 1",
		},
		"sessions": {
			statements: windowed(`SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '5' MINUTE)`, onClose),
			set:        []string{neverIdle}, partitions: two, open: 2,
			sentence: "the newest session, which ends at 2025-10-01 15:25:00, closes when partition 1 of TOPIC passes 15:25:05; it is at 14:41:10" + waited,
			openRows: "14:41-14:46 1,15:20-15:25 1",
		},
		"flushed": {
			statements: windowed(hours, onClose), set: []string{hasty}, partitions: two, open: 1,
			sentence: "every window so far is published; waiting for new records",
		},
		"idle, and ahead of the clock": {
			statements: windowed(hours, onClose), set: []string{hasty}, partitions: [][]string{{`{"k":"a","v":1,"ts":"` + soon + `"}`}}, open: -1,
			sentence: "window .* is published when a record or the clock passes .*:00:05; every partition is idle",
		},
		"idle, with final rows": {
			statements: windowed(hours, onClose), set: []string{hasty, "pgweir.allowed-lateness=0s"}, partitions: two[:1], open: 1,
			sentence: "window 2025-10-01 15:00-16:00 closes when a record passes 16:00:05; every partition is idle, and under pgweir.allowed-lateness the clock closes no window",
		},
		"on update": {
			statements: windowed(hours, "GROUP BY window_start, k"), set: []string{neverIdle}, partitions: two, open: 2,
			sentence: "rows appear at once and change with every commit, without waiting for their window to close",
		},
		"no window": {
			statements: `CREATE TABLE counts (k STRING, n BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH SINK counts;
				INSERT INTO counts SELECT k, COUNT(*) FROM events GROUP BY k`,
			partitions: two, sentence: "rows change at every commit that brings records for them",
		},
		"processing time": {
			statements: windowed(`TUMBLE(TABLE events, DESCRIPTOR(now), INTERVAL '1000' DAY(4))`, onClose), partitions: two, open: 1,
			sentence: `window .* closes when the clock passes \S+ 00:00:00`,
		},
		"pass-through": {statements: copyRows, partitions: two, sentence: "each record is written as it comes"},
		"no records":   {statements: copyRows, partitions: [][]string{{}}, sentence: "no record has come from TOPIC yet"},
		"no records since the start": {
			statements: copyRows, options: ", 'scan.startup.mode' = 'latest-offset'", partitions: two,
			sentence: "no record has come from TOPIC yet; the job began after the earlier ones, where scan.startup.mode put it at its first start",
		},
		"nothing counts": {
			statements: windowed(hours, "WHERE v > 1 "+onClose), partitions: [][]string{{event("14:00:00"), `{"k":"a","v":2}`}},
			sentence: `nothing has counted among 2 records: 1 filtered out by WHERE or a join, 1 rejected \(.*NULL.*\)`,
		},
		"HAVING leaves nothing": {
			statements: windowed(hours, onClose+" HAVING COUNT(v) > 9"), set: []string{hasty}, partitions: two, open: 1,
			sentence: "records have been counted but gave no row: HAVING .*",
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, topic := newDesk(t), testenv.Topic(t, len(c.partitions))
			for i, events := range c.partitions {
				testenv.Produce(t, topic, int32(i), events...)
			}
			d.job(topic, c.options, c.statements)
			args := []string{"run", "job.sql"}
			for _, setting := range c.set {
				args = append(args, "--set", setting)
			}
			running := d.start(args...)
			sentence := strings.ReplaceAll(c.sentence, "TOPIC", topic)
			d.awaitStatus("running", sentence)
			if c.open >= 0 {
				require.EventuallyWithT(t, func(e *assert.CollectT) {
					assert.Equal(e, fmt.Sprint(c.open, "|1|0"), d.query("SELECT open_windows, instances, lag FROM pgweir.status"))
				}, patience, poll)
			}

			running.interrupt()
			d.awaitStatus("stopped", "no instance is running, and pgweir run resumes the job.*")
			if c.openRows != "" {
				require.Equal(t, c.openRows, d.query(`SELECT string_agg(to_char(window_start, 'HH24:MI-') || to_char(window_end, 'HH24:MI ') || count_v, ','
					ORDER BY window_end) FROM pgweir.job_q1_open`))
			}
		})
	}
}

func TestMissingTopic(t *testing.T) {
	d, topic := newDesk(t), "missing-"+rand.Text()
	d.job(topic, "", copyRows)
	running := d.start("run", "job.sql", "--http", "0")
	page := running.await(`url=(\S+)`)
	d.awaitStatus("waiting", "topic "+topic+" does not exist yet")
	got := d.attempt("health", page+"/healthz")
	require.Equal(t, 1, got.code)
	require.Contains(t, got.stderr, "does not exist yet")
	running.interrupt()
	d.awaitStatus("stopped", ".*; when it stopped, topic "+topic+" does not exist yet")
}

func TestBrokerDown(t *testing.T) {
	d := newDesk(t)
	closed := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	d.job("events", "", copyRows)
	d.start("run", "job.sql", "--kafka", closed)
	d.awaitStatus("waiting", ".*"+closed+".*")
}

func TestStalledTable(t *testing.T) {
	d, topic := newDesk(t), testenv.Topic(t, 1)
	d.job(topic, "", copyRows)
	d.start("run", "job.sql")
	d.awaitStatus("running", "no record .*")
	d.query("ALTER TABLE copies ADD COLUMN extra integer NOT NULL")
	testenv.Produce(t, topic, 0, event("14:00:00"))
	d.awaitStatus("stalled", `the last commit failed, and nothing is lost: .*"extra".*`)
	d.query("ALTER TABLE copies DROP COLUMN extra")
	require.EqualValues(t, 1, d.awaitStatus("running", "each record is written as it comes").Counted)
}

// A real backlog is gone too soon to be seen, so this one is written into a stopped
// job, beside a connection that has an instance's name.
func TestBacklog(t *testing.T) {
	d, topic := newDesk(t), testenv.Topic(t, 1)
	testenv.Produce(t, topic, 0, event("14:00:00"))
	d.job(topic, "", copyRows)
	d.run("run", "job.sql", "--until-end")
	require.Equal(t, "catching up|catching up, with 1,500,000 records to go; each record is written as it comes", d.query(`
		UPDATE pgweir.offsets SET end_offset = next_offset + 1500000;
		DO $$ BEGIN PERFORM set_config('application_name', 'pgweir ' || uuid || ' 1', false) FROM pgweir.jobs; END $$;
		SELECT state, waiting_for FROM pgweir.status`))
}

func TestWarningsAndLetters(t *testing.T) {
	d, topic := newDesk(t), testenv.Topic(t, 1)
	d.write("job.sql", `
		CREATE TABLE events (k STRING, v INT, at_ms BIGINT, ts AS TO_TIMESTAMP_LTZ(at_ms, 3), WATERMARK FOR ts AS ts)
		WITH ('connector' = 'kafka', 'topic' = '`+topic+`', 'format' = 'json');`+
		strings.Replace(windowed(hours, onClose), "WITH SINK counts", "WITH ('connector' = 'jdbc', 'table-name' = 'counts')", 1))
	testenv.Produce(t, topic, 0, `{"key":"a","v":1,"at_ms":1759327200}`,
		`{"v":"\u001b[31m","at_ms":1}`, `{"v":"two","at_ms":1}`, `{"v":"three","at_ms":1}`, "a\x00\xffb", "née")
	d.run("run", "job.sql", "--until-end")

	job := d.awaitStatus("stopped", ".*")
	require.Equal(t, []string{trend.WrongUnit, "column k of events has been NULL in every record; do the messages have a field of that name?"}, job.Warnings)
	require.Equal(t, `field v: "..." can't be read as INT`, *job.CommonestRejection)
	require.Equal(t, `a\000\377b`+"\nnée", d.query("SELECT payload FROM pgweir.dead_letters_text WHERE record_offset > 3 ORDER BY id"))
	require.Empty(t, d.query("SELECT * FROM pgweir.late_events_text"))
	text := d.run("status", "job").stdout
	require.Contains(t, text, "6 read: 1 counted, 0 filtered, 0 late, 5 rejected")
	require.Contains(t, text, "warning: column k of events")

	got := d.attempt("status", "jbo")
	require.Equal(t, 1, got.code)
	require.Contains(t, got.stderr, `no job named "jbo"`)
	require.Empty(t, d.query(`
		SELECT relname, attname FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
		WHERE relnamespace = 'pgweir'::regnamespace AND relkind IN ('r', 'v') AND relname !~ '_open$' AND attnum > 0 AND NOT attisdropped
		  AND (col_description(attrelid, attnum) IS NULL OR obj_description(attrelid) IS NULL)`), "these lack comments")
}

func TestNoJobs(t *testing.T) {
	d := newDesk(t)
	require.Equal(t, "[]\n", d.run("status", "--json").stdout)
	require.Contains(t, d.run("status").stdout, "No job has run")
	require.Empty(t, d.query("SELECT to_regnamespace('pgweir')"), "looking changes nothing")
}

func TestStatusNeedsOnlyItsOwnGrant(t *testing.T) {
	d, topic, role := newDesk(t), testenv.Topic(t, 1), "reader_"+strings.ToLower(rand.Text())
	d.job(topic, "", windowed(hours, onClose))
	d.start("run", "job.sql")
	d.awaitStatus("running", ".*")
	require.Equal(t, "running", d.query(fmt.Sprintf(`BEGIN; CREATE ROLE %s; GRANT USAGE ON SCHEMA pgweir TO %[1]s;
		GRANT SELECT ON pgweir.status TO %[1]s; SET ROLE %[1]s; SELECT state FROM pgweir.status; ROLLBACK`, role)))
}

func TestRetainedWAL(t *testing.T) {
	d := newDesk(t)
	slot := "named_" + strings.ToLower(rand.Text())
	d.query("CREATE TABLE orders (id integer PRIMARY KEY); ALTER TABLE orders REPLICA IDENTITY FULL; INSERT INTO orders VALUES (1)")
	d.write("job.sql", fmt.Sprintf(`
		CREATE TABLE orders (id INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'postgres-cdc',
			'schema-name' = 'public', 'table-name' = 'orders', 'slot.name' = '%s');
		CREATE TABLE copies (id INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'jdbc', 'table-name' = 'copies');
		INSERT INTO copies SELECT id FROM orders`, slot))
	d.run("run", "job.sql", "--until-end")
	d.query("INSERT INTO orders SELECT generate_series(2, 5000)")

	job := d.awaitStatus("stopped", ".*")
	require.Equal(t, "bytes", job.Partitions[0].Unit)
	require.Len(t, job.Slots, 1)
	require.Equal(t, slot, job.Slots[0].Name)
	require.Greater(t, job.Slots[0].RetainedBytes, int64(100_000))
	require.Contains(t, d.run("status").stdout, "by slot "+slot+", which nothing is reading")

	d.write("rows.jsonl", `{"id":1}`)
	require.Contains(t, d.attempt("try", "job.sql", "rows.jsonl").stderr, "table orders is postgres-cdc")
}
