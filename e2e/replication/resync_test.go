package replication

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
)

const (
	// keyedOrders has the default replica identity.
	keyedOrders = orders + `ALTER TABLE orders REPLICA IDENTITY DEFAULT;`

	mirrorColumns = "id BIGINT, shop STRING, amount DECIMAL(10, 2), PRIMARY KEY (id) NOT ENFORCED"
	newSnapshot   = "needs a new snapshot"
	ownSlot       = ` FROM pg_replication_slots WHERE database = current_database()`
	dropSlot      = `SELECT pg_drop_replication_slot(slot_name)` + ownSlot + `;`
	// rewindLog leaves the job as a restore does: it has read further than the server's log goes.
	rewindLog = `UPDATE pgweir.offsets SET next_offset = next_offset + (1::bigint << 40);`
)

// totalsAndMirrorJob aggregates the table and mirrors it.
var totalsAndMirrorJob = cdcTable("orders", orderColumns, "") + jdbcTable("totals", totalColumns) + jdbcTable("mirror", mirrorColumns) +
	"EXECUTE STATEMENT SET BEGIN INSERT INTO totals " + sumByShop + "; INSERT INTO mirror SELECT id, shop, amount FROM orders; END"

// wrongRows counts the rows in which the results of totalsAndMirrorJob differ from the batch queries.
var wrongRows = "SELECT (" + differences("TABLE totals", "SELECT shop::text, count(*), sum(amount) FROM orders GROUP BY 1") + ") + (" +
	differences("TABLE mirror", "SELECT id, shop::text, amount FROM orders") + ")"

// upheaval is something that happens to the table, and the cause that the job gives for
// a new snapshot. Without a cause, the job is to need none.
type upheaval struct{ setup, change, cause string }

// survive checks a running job through an upheaval and the changes after it.
func survive(t *testing.T, table string, u upheaval) {
	t.Parallel()
	job := newJob(t, table+u.setup, totalsAndMirrorJob)
	run := job.Start()
	job.Await(wrongRows, "0")
	job.Query(u.change)
	if u.cause != "" {
		run.AwaitLog(u.cause)
	}
	job.Await(wrongRows, "0")
	job.Query(`INSERT INTO orders (id, shop, amount) VALUES (19, 'b', 9); UPDATE orders SET amount = amount + 1`)
	job.Await(wrongRows, "0")
	run.Stop()
	log := run.Log() + job.RunToEnd().Log() // the second run inspects the table for certain
	require.Equal(t, min(len(u.cause), 1), strings.Count(log, newSnapshot), log)
}

func TestRunningJobSurvivesChangesToTheTable(t *testing.T) {
	t.Parallel()
	const enum = `CREATE TYPE shop AS ENUM ('a', 'b'); ALTER TABLE orders ALTER shop TYPE shop USING shop::shop;`
	for name, u := range map[string]upheaval{
		"truncate":         {change: `TRUNCATE orders; INSERT INTO orders VALUES (2, 'c', 4)`},
		"wider numeric":    {change: `ALTER TABLE orders ALTER amount TYPE numeric(12, 2)`},
		"enum value added": {setup: enum, change: `ALTER TYPE shop ADD VALUE 'c'`},
		"bigint": {
			setup:  `ALTER TABLE orders ALTER id TYPE int`,
			change: `ALTER TABLE orders ALTER id TYPE bigint; INSERT INTO orders VALUES (5000000000, 'a', 1)`,
			cause:  "from integer to bigint",
		},
		"using":              {change: `ALTER TABLE orders ALTER amount TYPE numeric(10, 2) USING amount * 2`, cause: "the table rewritten"},
		"enum value renamed": {setup: enum, change: `ALTER TYPE shop RENAME VALUE 'a' TO 'z'`, cause: "has been renamed"},
		"column replaced":    {change: `ALTER TABLE orders DROP amount, ADD amount numeric(10, 2) DEFAULT 3`, cause: "has been replaced"},
		"another key":        {change: `ALTER TABLE orders DROP CONSTRAINT orders_pkey, ADD PRIMARY KEY (id, shop)`, cause: "tell its rows apart"},
		"made again":         {change: `DROP TABLE orders;` + keyedOrders + `DELETE FROM orders WHERE id = 1`, cause: "replaced by another table"},
		"publication dropped": {
			change: `DO $$ BEGIN EXECUTE 'DROP PUBLICATION ' || (SELECT pubname FROM pg_publication); END $$; DELETE FROM orders WHERE id = 1`,
			cause:  "the publication",
		},
	} {
		t.Run(name, func(t *testing.T) { survive(t, keyedOrders, u) })
	}
}

func TestBoundedRunSurvivesWhatHappenedWhileItWasStopped(t *testing.T) {
	t.Parallel()
	for name, u := range map[string]upheaval{
		"slot dropped":  {change: dropSlot, cause: "has been dropped"},
		"slot advanced": {change: `SELECT pg_replication_slot_advance(slot_name, pg_current_wal_flush_lsn())` + ownSlot, cause: "something else has read"},
		"log gone back": {change: rewindLog, cause: "as after a restore"},
		"restored":      {change: rewindLog + dropSlot + `DROP TABLE orders;` + keyedOrders + `DELETE FROM orders WHERE id = 2`, cause: "has been dropped"},
		"unpublished for a while": {cause: "published anew", change: `DO $$ DECLARE name text := (SELECT pubname FROM pg_publication); BEGIN
			EXECUTE format('ALTER PUBLICATION %I DROP TABLE orders; UPDATE orders SET amount = 7; ALTER PUBLICATION %1$I ADD TABLE orders', name); END $$`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := newJob(t, keyedOrders, totalsAndMirrorJob)
			job.RunToEnd()
			job.Await(streaming, "0")
			job.Query(`DELETE FROM orders WHERE id = 1`)
			job.Query(u.change)
			log := job.RunToEnd().Log()
			require.Contains(t, log, u.cause)
			job.Expect(wrongRows, "0")

			job.Query(`UPDATE orders SET shop = 'c'`)
			written := job.Value(`SELECT pg_current_wal_flush_lsn()`)
			log += job.RunToEnd().Log()
			job.Expect(wrongRows, "0")
			require.Equal(t, 1, strings.Count(log, newSnapshot), log)
			job.Await(`SELECT confirmed_flush_lsn BETWEEN '`+written+`' AND pg_current_wal_lsn()`+ownSlot, "t")

			job.Command("reset", harness.Name).Exits(0)
			job.Expect(slots, "0")
		})
	}
}

func TestNewSnapshotCountsOnceThroughAKill(t *testing.T) {
	t.Parallel()
	job := newJob(t, keyedOrders+`INSERT INTO orders SELECT i, 's' || i % 7, i % 100 FROM generate_series(10, 20000) AS i`, totalsAndMirrorJob)
	job.RunToEnd()
	job.Await(streaming, "0")
	job.Query(dropSlot + rewindLog + `DELETE FROM orders WHERE id % 100 = 1; UPDATE orders SET shop = 'moved' WHERE id % 100 = 2`)
	versions := job.Query(`SELECT id, xmin FROM mirror WHERE id % 100 = 3`)
	totals := job.Query(`TABLE totals`)

	// By the time that the lock holds up the commit, the slot has been made again.
	blocker := harness.Open(t, job.URL)
	blocker.Query(`BEGIN; LOCK mirror IN SHARE MODE`)
	killed := job.Start()
	killed.AwaitLog("taking a snapshot")
	job.Await(`SELECT count(*) FROM pg_locks WHERE relation = 'mirror'::regclass AND NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, "1")
	killed.Kill()
	blocker.Query(`COMMIT`)
	job.Expect(`TABLE totals`, totals...)

	log := killed.Log() + job.RunToEnd().Log()
	job.Expect(wrongRows, "0")
	job.Expect(`SELECT id, xmin FROM mirror WHERE id % 100 = 3`, versions...)
	require.Equal(t, 1, strings.Count(log, newSnapshot), log)
}

func TestRunningJobWaitsForATableThatIsMadeAgain(t *testing.T) {
	t.Parallel()
	job := newJob(t, keyedOrders, totalsAndMirrorJob)
	run := job.Start()
	job.Await(wrongRows, "0")
	job.Query(`DROP TABLE orders`)
	run.AwaitLog("has to wait")
	job.Query(`CREATE TABLE orders (id bigint, shop text, amount numeric(10, 2)); INSERT INTO orders VALUES (7, 'c', 1)`)
	job.Await(`SELECT count(*) FROM pgweir.status AS s WHERE s::text LIKE '%no primary key%'`, "1")
	job.Query(`ALTER TABLE orders ADD PRIMARY KEY (id)`)
	job.Await(wrongRows, "0")
}

func TestJobGoesOnOnceItsTableHasAKeyAgain(t *testing.T) {
	t.Parallel()
	job := newJob(t, keyedOrders, totalsAndMirrorJob)
	job.RunToEnd()
	job.Query(`ALTER TABLE orders DROP CONSTRAINT orders_pkey`)
	job.Start().Exits(1, "has dropped its publication", "run the job again")
	job.Query(`DELETE FROM orders WHERE id = 1; ALTER TABLE orders ADD PRIMARY KEY (id)`)
	job.RunToEnd()
	job.Expect(wrongRows, "0")
}

func TestTableWithoutAKeyLosesAColumnThatIsOnlyDeclared(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders+`ALTER TABLE orders DROP CONSTRAINT orders_pkey`, totalsAndMirrorJob)
	job.RunToEnd()
	job.Query(`ALTER TABLE orders DROP at; DELETE FROM orders WHERE id = 1`)
	job.RunToEnd()
	job.Expect(wrongRows, "0")
}

func TestMaintenanceDoesNotStopAnAppendOnlyJob(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders+`ALTER TABLE orders DROP shop, ADD shop text DEFAULT 'a'; ALTER TABLE orders ALTER shop DROP DEFAULT`, appendOnlyJob)
	job.RunToEnd()
	job.Query(`VACUUM FULL orders`)
	job.RunToEnd()
	job.Query(`ALTER TABLE orders ALTER amount TYPE numeric(12, 2); INSERT INTO orders (id, shop, amount) VALUES (4, 'a', 20)`)
	job.RunToEnd()
	job.Expect(`TABLE totals`, "a|4|20.00")
}
