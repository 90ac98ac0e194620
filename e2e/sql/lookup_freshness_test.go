package sql_test

import (
	"fmt"
	"testing"
)

func TestRecordSeesTheLookupTableAsItStoodAfterItArrived(t *testing.T) {
	f := newFixture(t, eventColumns, table("products", "name STRING, price INT")+table("orders", "v INT, price INT")+`
		INSERT INTO orders SELECT v, price FROM events JOIN products FOR SYSTEM_TIME AS OF proc ON name = k`)
	f.Query("CREATE TABLE products (name text, price integer); INSERT INTO products VALUES ('a', 10)")
	f.Start()
	f.feed(event("a", 1, 0), event("b", 2, 0))
	f.Query("INSERT INTO products VALUES ('b', 5); UPDATE products SET price = 20 WHERE name = 'a'")
	f.feed(event("a", 3, 1), event("b", 4, 1))
	f.Expect("TABLE orders", "1|10", "3|20", "4|5")
}

// The lookup outlasts the role's statement_timeout, and the time for which a commit may idle.
func TestSlowLookupAfterGroupByGetsThrough(t *testing.T) {
	f := newFixture(t, eventColumns, zones+table("named", "name STRING, n BIGINT")+`
		INSERT INTO named SELECT name, n FROM (SELECT v, COUNT(*) AS n`+tumbling+`GROUP BY window_start, window_end, v) AS c
		JOIN zones FOR SYSTEM_TIME AS OF PROCTIME() AS z ON z.id = c.v`)
	f.Query(`CREATE VIEW zones AS SELECT id, 'zone ' || id AS name, 0 AS size FROM generate_series(0, 599) AS id
		WHERE (SELECT pg_sleep(4)::text) = ''`)
	messages := make([]string, 600)
	for i := range messages {
		messages[i] = event("a", i, 0)
	}
	f.Query(fmt.Sprintf("ALTER DATABASE %s SET statement_timeout = '3s'", f.Value("SELECT current_database()")))
	f.run(messages...)
	f.Expect("SELECT count(*), sum(n) FROM named", "600|600")
}
