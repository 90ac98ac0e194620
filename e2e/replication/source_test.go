package replication

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestChangesMoveRowsBetweenWindows(t *testing.T) {
	t.Parallel()
	job := newJob(t, keyedOrders, cdcTable("orders", orderColumns+", WATERMARK FOR `at` AS `at`", "")+
		jdbcTable("hourly", "window_start TIMESTAMP(3), shop STRING, n BIGINT, total DECIMAL(20, 2)")+`
		INSERT INTO hourly SELECT window_start, shop, COUNT(*), SUM(amount)
		FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(`+"`at`"+`), INTERVAL '1' HOUR)) GROUP BY window_start, window_end, shop`)
	const shown = `SELECT to_char(window_start, 'HH24'), shop, n, total FROM hourly`
	job.RunToEnd()
	job.Expect(shown, "10|a|2|15.50", "11|b|1|1.00")

	job.Query(`UPDATE orders SET at = '2026-01-01 12:00', amount = 7 WHERE id = 2; DELETE FROM orders WHERE id = 3`)
	job.RunToEnd()
	job.RunToEnd()
	job.Expect(shown, "10|a|1|10.00", "12|a|1|7.00")
	job.Expect(`SELECT records FROM pgweir.jobs`, "5")
}

func TestSnapshotMeetsStreamUnderWrites(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders+`INSERT INTO orders SELECT i, 's' || i % 7, i % 100, now() FROM generate_series(10, 30000) AS i`, totalsJob)
	for range 2 { // the first run's snapshot is later than the end that it was given
		run := job.Start("--until-end")
		for run.Running() {
			job.Query(`UPDATE orders SET amount = amount + 1 WHERE id = 1; INSERT INTO orders SELECT max(id) + 1, 'new', 1 FROM orders`)
		}
		run.Exits(0)
	}
	job.Query(`UPDATE orders SET shop = 'moved' WHERE id % 2 = 0`) // far more than a chunk
	job.RunToEnd()
	job.Expect(differences("TABLE totals", sumByShop), "0")
}

func TestLinkCutInsideSnapshotAndTransaction(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders+`INSERT INTO orders SELECT i, repeat('x', 400) FROM generate_series(10, 100000) AS i;
		CREATE TABLE copies (id bigint, shop text)`,
		cdcTable("orders", orderColumns, ", 'pgweir.append-only' = 'true'")+jdbcTable("copies", "id BIGINT, shop STRING")+
			"INSERT INTO copies SELECT id, shop FROM orders")
	// The lock holds up the first commit, with far more left to read than any buffer holds.
	var run *harness.Process
	blocker := harness.Open(t, job.URL)
	cutInside := func(reader string, input func()) {
		const sessions = ` FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND `
		blocker.Query(`BEGIN; LOCK copies IN SHARE MODE`)
		input()
		job.Await(`SELECT count(*)`+sessions+`wait_event = 'relation'`, "1")
		job.Expect(`SELECT pg_terminate_backend(pid)`+sessions+reader, "t")
		blocker.Query(`COMMIT`)
		job.Await(`SELECT (SELECT count(*) FROM copies) = (SELECT count(*) FROM orders)`, "t")
	}
	cutInside(`query LIKE '%FROM ONLY%'`, func() { run = job.Start() })
	cutInside(`backend_type = 'walsender'`, func() {
		job.Query(`INSERT INTO orders SELECT i, repeat('y', 400) FROM generate_series(200000, 300000) AS i`)
	})
	run.Stop()
	require.Contains(t, run.Log(), "reading was interrupted")
	job.Expect(differences("TABLE copies", "SELECT id, shop FROM orders"), "0")
}

func TestMirrorWithDefaultIdentity(t *testing.T) {
	t.Parallel()
	const columns = "id INT, n INT, body STRING, PRIMARY KEY (id) NOT ENFORCED"
	job := newJob(t, `CREATE TABLE notes (id int PRIMARY KEY, n int, body text); ALTER TABLE notes ALTER body SET STORAGE EXTERNAL;
		INSERT INTO notes SELECT i, 0, repeat(i::text, 9000) FROM generate_series(1, 5) AS i`,
		cdcTable("notes", columns, "")+jdbcTable("mirror", columns)+"INSERT INTO mirror SELECT * FROM notes")
	job.RunToEnd()
	job.Query(`UPDATE notes SET n = 1; UPDATE notes SET id = 12 WHERE id = 2; UPDATE notes SET id = 22 WHERE id = 12;
		DELETE FROM notes WHERE id = 3; UPDATE notes SET body = NULL WHERE id = 4`)
	job.RunToEnd()
	job.Expect(`SELECT id, n, left(body, 1), length(body) FROM mirror`, "1|1|1|9000", "22|1|2|9000", "4|1|NULL|NULL", "5|1|5|9000")

	job.Query(`ALTER TABLE notes REPLICA IDENTITY FULL; UPDATE notes SET n = 2`)
	job.RunToEnd()
	job.Expect(differences("TABLE mirror", "TABLE notes"), "0")
}

func TestAggregateOfLargeValuesWithDefaultIdentity(t *testing.T) {
	t.Parallel()
	const query = "SELECT SUBSTRING(body FROM 1 FOR 1), COUNT(*), SUM(n * CHAR_LENGTH(body)) FROM notes WHERE body <> '' GROUP BY SUBSTRING(body FROM 1 FOR 1)"
	job := newJob(t, `CREATE TABLE notes (id int PRIMARY KEY, n int, body text); ALTER TABLE notes ALTER body SET STORAGE EXTERNAL;
		INSERT INTO notes SELECT i, 0, repeat((i % 2)::text, 9000 + i) FROM generate_series(1, 5) AS i`,
		cdcTable("notes", "id INT, n INT, body STRING", "")+jdbcTable("sizes", "head STRING, notes BIGINT, size INT, PRIMARY KEY (head) NOT ENFORCED")+
			"INSERT INTO sizes "+query)
	job.RunToEnd()
	job.Query(`UPDATE notes SET n = 1; UPDATE notes SET id = 12 WHERE id = 2; DELETE FROM notes WHERE id = 3; INSERT INTO notes VALUES (2, 1, 'x')`)
	job.Query(`UPDATE notes SET n = 2 WHERE id = 4; UPDATE notes SET body = repeat('y', 9000) WHERE id = 4`)
	job.RunToEnd()
	job.Expect(differences("TABLE sizes", query), "0")
}

func TestTypesReadAlikeFromSnapshotAndStream(t *testing.T) {
	t.Parallel()
	const (
		row = `true, 1.5e300, '\x00ff', '1970-01-01 00:00:00.000001', '1970-01-01 05:45:01+05:45', '1969-12-31', '00:00:00.5',
			'{{1,2},{3,NULL}}', '{"a,b","\""}', '{"k": [1]}', E'a\n"é', '00000000-0000-0000-0000-000000000001', 7`
		want = `t|1.5e+300|00ff|1970-01-01 00:00:00.000001|1.000000|1969-12-31|00:00:00.5|3|a,b"|1|a` + "\n" + `"é|00000000-0000-0000-0000-000000000001|7|public.kinds`
	)
	job := newJob(t, `CREATE DOMAIN score AS int;
		CREATE TABLE kinds (id int PRIMARY KEY, b bool, f float8, raw bytea, ts timestamp, tz timestamptz, d date, t time,
			grid int[], words text[], doc jsonb, "Say" varchar(9), u uuid, s score);
		INSERT INTO kinds VALUES (1, `+row+`)`,
		cdcTable("kinds", `id INT, b BOOLEAN, f DOUBLE, raw BYTES, ts TIMESTAMP(6), tz TIMESTAMP_LTZ(6), d DATE, t TIME(3), grid ARRAY<ARRAY<INT>>,
			words ARRAY<STRING>, doc ROW<k ARRAY<INT>>, say STRING, u STRING, s INT,
			sn STRING METADATA FROM 'schema_name' VIRTUAL, tn STRING METADATA FROM 'table_name' VIRTUAL`, ", 'pgweir.append-only' = 'true'")+
			jdbcTable("seen", `b BOOLEAN, f DOUBLE, raw BYTES, ts TIMESTAMP(6), tz TIMESTAMP_LTZ(6), d DATE, t TIME(3), cell INT,
			words STRING, k INT, say STRING, u STRING, s INT, origin STRING`)+
			"INSERT INTO seen SELECT b, f, raw, ts, tz, d, t, grid[2][1], words[1] || words[2], doc.k[1], say, u, s, sn || '.' || tn FROM kinds")
	job.RunToEnd()
	job.Query(`INSERT INTO kinds VALUES (2, ` + row + `)`)
	job.RunToEnd()
	job.Expect(`SELECT reason FROM pgweir.dead_letters`)
	job.Expect(`SELECT b, f, encode(raw, 'hex'), ts, extract(epoch FROM tz), d, t, cell, words, k, say, u, s, origin FROM seen`, want, want)
}

func TestPartitionedTableAndTwoTables(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders+`CREATE TABLE returns (id bigint, shop text, amount numeric(10, 2)) PARTITION BY LIST (shop);
		CREATE TABLE returns_a PARTITION OF returns FOR VALUES IN ('a'); CREATE TABLE returns_rest PARTITION OF returns DEFAULT;
		INSERT INTO returns VALUES (1, 'a', -1), (2, 'b', -1)`,
		cdcTable("orders", orderColumns, "")+cdcTable("returns", "shop STRING, amount DECIMAL(10, 2)", "")+jdbcTable("totals", totalColumns)+
			"INSERT INTO totals SELECT shop, COUNT(*), SUM(amount) FROM (SELECT shop, amount FROM orders UNION ALL SELECT * FROM returns) GROUP BY shop")
	refusal := job.Start().Exits(1, "ALTER TABLE public.returns_a REPLICA IDENTITY FULL;").Log()
	job.Query(refusal[strings.Index(refusal, "ALTER TABLE"):])
	job.RunToEnd()
	job.Query(`UPDATE returns SET shop = 'c' WHERE id = 1; UPDATE returns SET amount = -0.5 WHERE id = 2`)
	job.RunToEnd()
	job.Expect(`TABLE totals`, "a|2|15.50", "b|2|0.50", "c|1|-1.00")
}

func TestLatestOffsetSkipsTheSnapshot(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders, fromLatest(appendOnlyJob))
	job.RunToEnd()
	job.Query(`INSERT INTO orders VALUES (4, 'a', 2)`)
	job.RunToEnd()
	job.Expect(`TABLE totals`, "a|1|2.00")
}

func TestLatestOffsetTakesBackOnlyWhatItHasSeen(t *testing.T) {
	t.Parallel()
	job := newJob(t, keyedOrders, fromLatest(totalsJob))
	job.RunToEnd()
	job.Query(`INSERT INTO orders VALUES (4, 'a', 2), (5, 'a', 3); DELETE FROM orders WHERE id IN (1, 4); UPDATE orders SET amount = 7 WHERE id = 3`)
	job.RunToEnd()
	job.Expect(`TABLE totals`, "a|1|3.00", "b|1|7.00")
	job.Query(`TRUNCATE orders; INSERT INTO orders VALUES (1, 'c', 1)`)
	job.RunToEnd()
	job.Expect(`TABLE totals`, "c|1|1.00")
}

func fromLatest(sql string) string {
	return strings.Replace(sql, "'postgres-cdc'", "'postgres-cdc', 'scan.startup.mode' = 'latest-offset'", 1)
}

func TestDeadLettersCanBeReplayed(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders+`INSERT INTO orders VALUES (4, 'b', 'NaN')`, totalsJob)
	job.RunToEnd()
	job.Query(`UPDATE pgweir.dead_letters SET payload = convert_to(replace(convert_from(payload, 'UTF8'), 'NaN', '2'), 'UTF8')`)
	job.Command("replay", job.Path).Exits(0)
	job.Expect(`TABLE totals`, "a|2|15.50", "b|2|3.00")
}

func TestQuietTableKeepsSlotMovingWithoutWrites(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders, totalsJob)
	job.Start("--set", "table.exec.source.idle-timeout=100 ms")
	job.Await(`SELECT idle FROM pgweir.offsets`, "t")
	job.Query(`CREATE TABLE other AS SELECT repeat('x', 1000) FROM generate_series(1, 3000)`)
	mark := job.Value(`SELECT pg_current_wal_lsn() - 1100000`)
	job.Await(`SELECT confirmed_flush_lsn > '`+mark+`' FROM pg_replication_slots WHERE database = current_database()`, "t")

	// Other tests write to this server too, so count the job's commits against the log's growth.
	start, versions := job.Value(`SELECT pg_current_wal_lsn()`), map[string]bool{}
	for range 30 {
		versions[job.Value(`SELECT xmin FROM pgweir.jobs`)] = true
		time.Sleep(100 * time.Millisecond)
	}
	job.Expect(`SELECT (pg_current_wal_lsn() - '`+start+`') / 1048576 + 2 >= `+strconv.Itoa(len(versions)), "t")
}

func TestStandbyTakesOver(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders, totalsJob)
	proxy, url := testenv.PostgresProxy(t, job.URL)
	first := job.With("PGWEIR_POSTGRES=" + url).Start()
	job.Await(streaming, "1")
	proxy.Cut()
	job.Query(`DELETE FROM orders WHERE id = 1`)
	job.Await(`TABLE totals`, "a|1|5.50", "b|1|1.00")

	job.Start().AwaitLog("running")
	first.Kill()
	job.Query(`DELETE FROM orders WHERE id = 2`)
	job.Await(`TABLE totals`, "b|1|1.00")
}

func TestRefusalsLeaveTheTableUnpublished(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ setup, job, says string }{
		"no identity": {`ALTER TABLE orders REPLICA IDENTITY DEFAULT, DROP CONSTRAINT orders_pkey`, appendOnlyJob, "would make your own UPDATE and DELETE fail"},
		"no table":    {`ALTER TABLE orders RENAME TO "Orders"; CREATE VIEW orders AS TABLE "Orders"`, totalsJob, "no such table"},
		"inherited":   {`CREATE TABLE chunk () INHERITS (orders)`, totalsJob, "other tables inherit from it"},
		"no column":   {`ALTER TABLE orders DROP amount`, totalsJob, `no column "amount"`},
		"generated":   {`ALTER TABLE orders DROP amount, ADD amount numeric GENERATED ALWAYS AS (id * 2) STORED`, totalsJob, "is generated"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := newJob(t, orders+c.setup, c.job)
			job.Start().Exits(1, c.says)
			job.Expect(slots, "0")
			job.Query(`UPDATE orders SET shop = 'z'`)
		})
	}
}

func TestDroppingTheKeyColumnLeavesTheTableWritable(t *testing.T) {
	t.Parallel()
	const columns = "id BIGINT, shop STRING, PRIMARY KEY (id) NOT ENFORCED"
	for _, running := range []bool{true, false} {
		job := newJob(t, orders+`ALTER TABLE orders REPLICA IDENTITY DEFAULT`,
			cdcTable("orders", columns, "")+jdbcTable("mirror", columns)+"INSERT INTO mirror SELECT * FROM orders")
		run := job.Start()
		job.Await(`SELECT count(*) FROM mirror`, "3")
		if !running {
			run.Stop()
		}
		job.Query(`ALTER TABLE orders DROP id`)
		if !running {
			run = job.Start()
		}
		run.Exits(1, "has dropped its publication")
		job.Query(`UPDATE orders SET shop = 'z'`)
	}
}

func TestGeneratedColumnsLeaveTheTableWritable(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders+`ALTER TABLE orders ADD twice numeric GENERATED ALWAYS AS (amount * 2) STORED`, totalsJob)
	run := job.Start()
	job.Await(streaming, "1")
	job.Query(`UPDATE orders SET amount = 1`)
	job.Await(`TABLE totals`, "a|2|2.00", "b|1|1.00")
	if job.Value(`SELECT current_setting('server_version_num')::int < 180000`) == "t" {
		return // it has no virtual columns
	}
	job.Query(`ALTER TABLE orders ADD half numeric GENERATED ALWAYS AS (amount / 2) VIRTUAL`)
	run.Exits(1, "public.orders.half", "has dropped its publication")
	job.Command("reset", harness.Name).Exits(0)
	job.Start().Exits(1, "make it a STORED column")
	job.Query(`UPDATE orders SET amount = 2`)
}

var appendOnlyJob = cdcTable("orders", orderColumns, ", 'pgweir.append-only' = 'true'") + jdbcTable("totals", totalColumns) +
	"INSERT INTO totals SELECT shop, COUNT(*), MAX(amount) FROM orders GROUP BY shop"

func TestWhatCannotBeFollowedStopsTheJob(t *testing.T) {
	t.Parallel()
	const appendOnly, skipped = "declared append-only", "started at latest-offset"
	for name, c := range map[string]struct {
		job, change string
		says        []string
		stopped     bool // the change needs the slot to be free
	}{
		"column dropped":        {job: totalsJob, change: `ALTER TABLE orders DROP amount`, says: []string{`no column "amount"`}},
		"update of append-only": {job: appendOnlyJob, change: `ALTER TABLE orders REPLICA IDENTITY DEFAULT; UPDATE orders SET amount = 0`, says: []string{"pgweir.append-only"}},
		"truncate":              {job: appendOnlyJob, change: `TRUNCATE orders`, says: []string{"truncated", appendOnly}},
		"identity lost":         {job: appendOnlyJob, change: `ALTER TABLE orders REPLICA IDENTITY NOTHING`, says: []string{"pgweir reset job"}},
		"slot dropped":          {job: appendOnlyJob, change: dropSlot, says: []string{"has been dropped", appendOnly}, stopped: true},
		"log gone back":         {job: fromLatest(totalsJob), change: rewindLog, says: []string{"as after a restore", skipped}, stopped: true},
		"using":                 {job: fromLatest(totalsJob), change: `ALTER TABLE orders ALTER amount TYPE numeric(10, 2) USING 0`, says: []string{"the table rewritten", skipped}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := newJob(t, orders, c.job)
			run := job.Start()
			job.Await(`SELECT next_offset > 0 FROM pgweir.offsets`, "t")
			job.Query(`INSERT INTO orders VALUES (4, 'c', 1)`)
			job.Await(`SELECT n FROM totals WHERE shop = 'c'`, "1")
			before := job.Query(`TABLE totals`)
			if c.stopped {
				run.Stop()
				job.Await(streaming, "0")
			}
			job.Query(c.change)
			if !c.stopped {
				run.Exits(1, c.says...)
			}
			job.Start("--until-end").Exits(1, append(c.says, "Postgres keeps its log")...)
			job.Expect(`TABLE totals`, before...)
			job.Query(`UPDATE orders SET shop = 'z'`)

			job.Query(`ALTER TABLE orders REPLICA IDENTITY FULL, ADD IF NOT EXISTS amount numeric`)
			job.Command("reset", harness.Name).Exits(0)
			job.Write(totalsJob)
			job.RunToEnd()
			job.Expect(differences("TABLE totals", sumByShop), "0")
		})
	}
}
