package replication

import (
	"strings"
	"testing"

	"pgweir/e2e/harness"
)

const publications = `SELECT pubname FROM pg_publication`

var namedPublicationJob = strings.Replace(totalsJob, "'postgres-cdc'", "'postgres-cdc', 'debezium.publication.name' = 'mine'", 1)

func TestUsersPublicationIsReadAndLeft(t *testing.T) {
	t.Parallel()
	for _, covers := range []string{"TABLE orders, other", "TABLES IN SCHEMA public", "ALL TABLES"} {
		t.Run(covers, func(t *testing.T) {
			t.Parallel()
			job := newJob(t, orders+`CREATE TABLE other (id int PRIMARY KEY); CREATE PUBLICATION mine FOR `+covers, namedPublicationJob)
			job.RunToEnd()
			job.Expect(publications, "mine")
			job.Query(`INSERT INTO other VALUES (1); DELETE FROM orders WHERE id = 1; TRUNCATE other`)
			job.RunToEnd()
			job.Expect(`TABLE totals`, "a|1|5.50", "b|1|1.00")

			job.Query(`TRUNCATE other, orders`)
			job.RunToEnd()
			job.Expect(`TABLE totals`)
			job.Command("reset", harness.Name, "--truncate").Exits(0)
			job.Expect(slots, "0")
			job.Expect(publications, "mine")
		})
	}
}

func TestUsersPublicationThatLeavesChangesOutIsRefused(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders, namedPublicationJob)
	for _, covers := range []string{"", "FOR TABLE orders WHERE (id > 1)", "FOR TABLE orders (id, shop)", "FOR ALL TABLES WITH (publish = 'insert')"} {
		job.Query(`DROP PUBLICATION IF EXISTS mine; CREATE PUBLICATION mine ` + covers)
		job.Start("--until-end").Exits(1, "doesn't send all of its changes")
		job.Expect(slots, "0")
	}
}

func TestMissingPublicationIsMadeForEachTableThatNamesIt(t *testing.T) {
	t.Parallel()
	const named = ", 'debezium.publication.name' = 'mine'"
	job := newJob(t, orders+`CREATE TABLE returns (LIKE orders); ALTER TABLE returns REPLICA IDENTITY FULL`,
		cdcTable("orders", orderColumns, named)+cdcTable("returns", orderColumns, named)+jdbcTable("totals", totalColumns)+
			"INSERT INTO totals SELECT shop, COUNT(*), SUM(amount) FROM (SELECT * FROM orders UNION ALL SELECT * FROM returns) GROUP BY shop")
	job.RunToEnd()
	job.Expect(`SELECT pubname, tablename FROM pg_publication_tables ORDER BY 2`, "mine|orders", "mine|returns")
	job.Query(`INSERT INTO returns VALUES (1, 'b', -1); DELETE FROM orders WHERE id = 1`)
	job.RunToEnd()
	job.Expect(`TABLE totals`, "a|1|5.50", "b|2|0.00")
}

func TestTableReplacedUnderAPublicationOfAllTables(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders+`CREATE PUBLICATION mine FOR ALL TABLES`, namedPublicationJob)
	job.RunToEnd()
	job.Query(`DROP TABLE orders;` + orders + `DELETE FROM orders WHERE id = 1`)
	job.Start("--until-end").Exits(0, "replaced by another table")
	job.Expect(`TABLE totals`, "a|1|5.50", "b|1|1.00")
}
