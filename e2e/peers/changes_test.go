//go:build peers

package peers

import (
	"testing"

	"pgweir/e2e/changes/workload"
	"pgweir/e2e/harness"
)

const fromDebezium = `'connector' = 'kafka', 'topic' = '${ITEMS}', 'properties.bootstrap.servers' = 'kafka:9092',
	'scan.startup.mode' = 'earliest-offset', 'format' = 'debezium-json'`

func TestDebeziumGivesTheBatchAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		identity workload.Identity
		settings []string
	}{
		"defaults":       {identity: workload.PrimaryKey},
		"deferrable key": {identity: workload.DeferrableKey},
		// By default Debezium sends nothing for a TRUNCATE.
		"no key and truncations": {workload.NoKey, []string{"skipped.operations=none"}},
	} {
		t.Run(name, func(t *testing.T) {
			shop := harness.NewDB(t)
			table := workload.New(shop, c.identity, 7)
			table.Truncates = c.settings != nil
			debezium := StartDebezium(t, shop, c.settings...)
			job := harness.NewJob(t, workload.Job(workload.Columns, fromDebezium), "ITEMS="+debezium.Topic("public.items"))
			for range 4 {
				table.Change(10)
				debezium.CatchUp()
				job.RunToEnd()
				table.Check(job.DB)
			}
		})
	}
}

func TestDebeziumLeavesOutLargeValues(t *testing.T) {
	const columns = "id INT, v INT, body STRING, data BYTES, words ARRAY<STRING>, numbers ARRAY<INT>"
	shop := harness.NewDB(t)
	shop.Query(`CREATE TABLE items (id int PRIMARY KEY, v int, body text, data bytea, words text[], numbers int[]);
		INSERT INTO items SELECT 1, 1, string_agg(md5(i::text), ''), decode(string_agg(md5(i::text), ''), 'hex'), array_agg(md5(i::text)), array_agg(hashint4(i))
		FROM generate_series(1, 2000) AS i`)
	debezium := StartDebezium(t, shop)
	job := harness.NewJob(t, "CREATE TABLE items ("+columns+") WITH ("+fromDebezium+");"+
		jdbcTable("mirror", columns+", PRIMARY KEY (id) NOT ENFORCED")+"INSERT INTO mirror SELECT * FROM items", "ITEMS="+debezium.Topic("public.items"))
	shop.Query(`UPDATE items SET v = 2`)
	debezium.CatchUp()
	job.RunToEnd()
	const summary = `SELECT v, md5(body), md5(data), md5(to_jsonb(words)::text), md5(to_jsonb(numbers)::text) FROM `
	job.Expect(summary+"mirror", shop.Query(summary+"items")...)
}
