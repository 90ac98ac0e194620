package replication

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
)

const partitionedOrders = `CREATE TABLE orders (id bigint PRIMARY KEY, shop text, amount numeric(10, 2), at timestamp) PARTITION BY RANGE (id);
	CREATE TABLE first PARTITION OF orders FOR VALUES FROM (0) TO (10);
	CREATE TABLE second PARTITION OF orders FOR VALUES FROM (10) TO (20) PARTITION BY HASH (id);
	CREATE TABLE nested PARTITION OF second FOR VALUES WITH (MODULUS 1, REMAINDER 0); ALTER TABLE nested REPLICA IDENTITY FULL;
	CREATE TABLE loose (at timestamp, amount numeric(10, 2), shop text, id bigint PRIMARY KEY);
	INSERT INTO orders VALUES (1, 'a', 1), (11, 'b', 2);`

const attachLoose = `ALTER TABLE orders ATTACH PARTITION loose FOR VALUES FROM (20) TO (30);`

const fillLoose = `INSERT INTO loose (id, shop, amount) VALUES (21, 'c', 3), (22, 'c', 4);`

func TestRowsComeAndGoWithAPartition(t *testing.T) {
	t.Parallel()
	for name, u := range map[string]upheaval{
		"truncate all":      {change: `TRUNCATE orders`},
		"truncate one":      {change: `TRUNCATE nested`, cause: "has been truncated"},
		"detach":            {change: `ALTER TABLE orders DETACH PARTITION first`, cause: "public.first has been detached or dropped"},
		"attach":            {change: fillLoose + attachLoose, cause: "public.loose has been attached as a partition with rows"},
		"attach and delete": {change: fillLoose + attachLoose + `DELETE FROM loose`, cause: "with rows in it"},
		"come and gone":     {change: attachLoose + fillLoose + `DROP TABLE loose`, cause: "has been detached or dropped since"},
		"detach for a while": {cause: "public.first has been detached", change: `ALTER TABLE orders DETACH PARTITION first; UPDATE first SET amount = 9;
			ALTER TABLE orders ATTACH PARTITION first FOR VALUES FROM (0) TO (10)`},
	} {
		t.Run(name, func(t *testing.T) { survive(t, partitionedOrders, u) })
	}
}

func TestAttachedRowsStopAnAppendOnlyJob(t *testing.T) {
	t.Parallel()
	job := newJob(t, partitionedOrders, appendOnlyJob)
	job.RunToEnd()
	job.Query(fillLoose + attachLoose)
	job.Start("--until-end").Exits(1, "with rows in it", "pgweir reset job")
}

func TestEmptyPartitionsAndRewritesDoNoHarm(t *testing.T) {
	t.Parallel()
	job := newJob(t, partitionedOrders, totalsJob)
	job.RunToEnd()
	job.Query(attachLoose + `INSERT INTO orders VALUES (21, 'c', 3), (22, 'c', 4); DELETE FROM orders WHERE id = 22; UPDATE orders SET id = 23 WHERE id = 1`)
	job.Query(`VACUUM FULL orders`)
	first := job.Start()
	job.Await(differences("TABLE totals", sumByShop), "0")
	standby := job.Start()
	standby.AwaitLog("running")

	// Rows arrive while each partition is being counted, also from a transaction that stays open.
	writer := harness.Open(t, job.URL)
	for from := 1000; from <= 3000; from += 1000 {
		job.Query(fmt.Sprintf(`CREATE TABLE p%d PARTITION OF orders FOR VALUES FROM (%[1]d) TO (%d)`, from, from+1000))
		writer.Query(fmt.Sprintf(`BEGIN; INSERT INTO orders VALUES (%d, 'slow', 1)`, from))
		for id := from + 1; id < from+100; id++ {
			job.Query(fmt.Sprintf(`INSERT INTO orders VALUES (%d, 'd', 1)`, id))
		}
		writer.Query(`COMMIT`)
		job.Await(differences("TABLE totals", sumByShop), "0")
	}
	first.Stop()
	job.Query(`DELETE FROM orders WHERE id IN (21, 1000)`)
	job.Await(differences("TABLE totals", sumByShop), "0")
	require.NotContains(t, first.Log()+standby.Log(), newSnapshot)
}

func TestUnloggedPartitionIsRefused(t *testing.T) {
	t.Parallel()
	job := newJob(t, partitionedOrders+`ALTER TABLE first SET UNLOGGED`, totalsJob)
	job.Start().Exits(1, "public.first is unlogged")
	job.Expect(slots, "0")
}
