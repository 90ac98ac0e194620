// Package replication tests what runs on logical replication: Postgres tables as
// sources, Kafka sinks, tail, and how reset cleans up after them.
package replication

import (
	"fmt"
	"testing"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func cdcTable(name, columns, options string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH ('connector' = 'postgres-cdc', 'table-name' = '%[1]s'%[3]s);\n", name, columns, options)
}

func jdbcTable(name, columns string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = '%[1]s');\n", name, columns)
}

// newJob returns a job in a database where the set-up has run.
func newJob(t *testing.T, setup, sql string, variables ...string) *harness.Job {
	t.Helper()
	job := harness.NewJob(t, sql, variables...)
	job.Query(setup)
	return job
}

// differences counts the rows that only one of two queries gives.
func differences(a, b string) string {
	return fmt.Sprintf("SELECT count(*) FROM (((%s) EXCEPT ALL (%s)) UNION ALL ((%[2]s) EXCEPT ALL (%[1]s))) AS d", a, b)
}

const (
	orders = `CREATE TABLE orders (id bigint PRIMARY KEY, shop text, amount numeric(10, 2), at timestamp);
		ALTER TABLE orders REPLICA IDENTITY FULL;
		INSERT INTO orders VALUES (1, 'a', 10, '2026-01-01 10:05'), (2, 'a', 5.5, '2026-01-01 10:30'), (3, 'b', 1, '2026-01-01 11:00');`
	orderColumns = "id BIGINT, shop STRING, amount DECIMAL(10, 2), `at` TIMESTAMP(3)"
	totalColumns = "shop STRING, n BIGINT, total DECIMAL(20, 2), PRIMARY KEY (shop) NOT ENFORCED"
	sumByShop    = "SELECT shop, COUNT(*), SUM(amount) FROM orders GROUP BY shop"

	slots = `SELECT count(*) FROM pg_replication_slots WHERE database = current_database()`
	// A slot is also active while it is being created, so this asks for a WAL sender.
	streaming = `SELECT count(*) FROM pg_replication_slots JOIN pg_stat_replication ON pid = active_pid
		WHERE database = current_database() AND NOT temporary`
)

var totalsJob = cdcTable("orders", orderColumns, "") + jdbcTable("totals", totalColumns) + "INSERT INTO totals " + sumByShop
