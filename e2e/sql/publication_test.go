package sql_test

import "testing"

// Debezium makes such a publication by default.
func TestJobRunsBesideAPublicationOfAllTables(t *testing.T) {
	f := newFixture(t, eventColumns, table("totals", "ws TIMESTAMP(3), n BIGINT, PRIMARY KEY (n, ws) NOT ENFORCED")+`
		INSERT INTO totals SELECT window_start, COUNT(DISTINCT v)`+tumbling+`GROUP BY window_start, window_end
		UNION ALL SELECT window_start, -COUNT(*)`+sessions+`GROUP BY window_start, window_end, k`)
	f.Query("CREATE PUBLICATION everything FOR ALL TABLES")
	f.run(event("a", 1, 1))
	f.run(event("a", 2, 2))
	f.Expect("SELECT n FROM totals", "2", "-2")
	f.Expect(`SELECT relname FROM pg_class WHERE relnamespace = 'pgweir'::regnamespace AND relkind = 'r' AND relreplident = 'd'
		AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary)`)
	f.Command("reset", "job", "--truncate").Exits(0)
}
