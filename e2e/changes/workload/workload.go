// Package workload changes a Postgres table by seeded random transactions, and compares
// what a job has made of the changes with the same queries run in batch.
package workload

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"pgweir/e2e/harness"
)

// Identity is how the table's rows are told apart.
type Identity string

// The kinds of table.
const (
	// PrimaryKey has the default replica identity, so the log has only the key of an earlier row.
	PrimaryKey Identity = "primary key"
	// DeferrableKey lets two rows hold one key inside a statement.
	DeferrableKey Identity = "deferrable key"
	// NoKey has equal rows.
	NoKey Identity = "no key"
)

// Columns declares the table items in a job.
const Columns = "id INT, code INT, k STRING, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE"

// Workload is the table items.
type Workload struct {
	// Truncates lets transactions truncate the table.
	Truncates bool

	db       *harness.DB
	identity Identity
	random   *rand.Rand
}

// New makes the table, with some rows.
func New(db *harness.DB, identity Identity, seed uint64) *Workload {
	w := &Workload{db: db, identity: identity, random: rand.New(rand.NewPCG(seed, 0))}
	db.Query(`CREATE SEQUENCE codes; CREATE TABLE items (id int, code int, k text, v int, ts timestamp(3));` + map[Identity]string{
		PrimaryKey:    `ALTER TABLE items ADD PRIMARY KEY (id)`,
		DeferrableKey: `ALTER TABLE items ADD PRIMARY KEY (id) DEFERRABLE, REPLICA IDENTITY FULL`,
		NoKey:         `ALTER TABLE items REPLICA IDENTITY FULL`,
	}[identity])
	db.Query(w.insert(20))
	return w
}

// Change commits some transactions.
func (w *Workload) Change(transactions int) {
	for range transactions {
		var statements []string
		for range 1 + w.random.IntN(4) {
			statements = append(statements, w.statement())
		}
		w.db.Query(strings.Join(statements, ";\n"))
	}
}

func (w *Workload) insert(rows int) string {
	return fmt.Sprintf(`INSERT INTO items
		SELECT id, nextval('codes'), chr(97 + (id * %d) %% 4), nullif((id * %d) %% 9, 0), timestamp '2026-01-01' + (id * %d) %% 240 * interval '1 min'
		FROM generate_series(%d, %[4]d + %d) AS id WHERE id NOT IN (SELECT id FROM items)`,
		w.random.IntN(7), w.random.IntN(50), w.random.IntN(100), w.random.IntN(60), rows)
}

func (w *Workload) statement() string {
	some := fmt.Sprintf("id %% 5 = %d", w.random.IntN(5))
	// swap has the rows with the least and the greatest value of a column trade those.
	swap := func(column string) string {
		return fmt.Sprintf(`UPDATE items SET %s = low + high - %[1]s FROM (SELECT min(%[1]s) AS low, max(%[1]s) AS high FROM items) AS ends
			WHERE %[1]s IN (low, high)`, column)
	}
	switch choice := w.random.IntN(22); {
	case choice < 3:
		return fmt.Sprintf(`UPDATE items SET v = %d, k = chr(97 + id %% 3) WHERE %s`, w.random.IntN(9), some)
	case choice < 5:
		return fmt.Sprintf(`UPDATE items SET ts = ts + interval '%d min' WHERE %s`, w.random.IntN(120)-60, some)
	case choice < 8:
		return `DELETE FROM items WHERE ` + some
	case choice < 10:
		return swap("code")
	case choice < 11:
		return `UPDATE items SET code = code - 1`
	case choice < 14 && w.identity == PrimaryKey:
		return `UPDATE items SET id = -1 - id; UPDATE items SET id = -id`
	case choice < 13:
		return `UPDATE items SET id = id + 1`
	case choice < 14:
		return swap("id")
	case choice < 16 && w.identity == NoKey:
		return `INSERT INTO items SELECT * FROM items WHERE ` + some + ` ORDER BY id LIMIT 3`
	case choice == 16 && w.Truncates:
		return `TRUNCATE items`
	default:
		return w.insert(w.random.IntN(12))
	}
}

// query is an INSERT of the job, and the same in Postgres' SQL.
type query struct{ table, columns, stream, batch string }

var queries = []query{
	{"by_id", "id INT, code INT, k STRING, v INT, PRIMARY KEY (id) NOT ENFORCED",
		"SELECT id, code, k, v FROM items", "SELECT DISTINCT id, code, k, v FROM items"},
	{"by_code", "code INT, id INT, PRIMARY KEY (code) NOT ENFORCED",
		"SELECT code, id FROM items WHERE k <> 'a'", "SELECT DISTINCT code, id FROM items WHERE k <> 'a'"},
	{"copied", "k STRING, v INT", "SELECT k, v FROM items WHERE v > 2", "SELECT k, v FROM items WHERE v > 2"},
	{"totals", "k STRING, n BIGINT, total INT, low INT, high INT, kinds BIGINT, PRIMARY KEY (k) NOT ENFORCED",
		"SELECT k, COUNT(*), SUM(v), MIN(v), MAX(v), COUNT(DISTINCT v) FROM items GROUP BY k",
		"SELECT k, count(*), sum(v), min(v), max(v), count(DISTINCT v) FROM items GROUP BY k"},
	{"hops", "window_start TIMESTAMP(3), k STRING, n BIGINT, high INT, PRIMARY KEY (window_start, k) NOT ENFORCED",
		`SELECT window_start, k, COUNT(*), MAX(v) FROM HOP(TABLE items, DESCRIPTOR(ts), INTERVAL '1' HOUR, INTERVAL '2' HOUR)
			GROUP BY window_start, window_end, k`,
		`SELECT date_trunc('hour', ts) - back * interval '1 hour', k, count(*), max(v) FROM items, generate_series(0, 1) AS back GROUP BY 1, 2`},
	{"sessions", "k STRING, window_start TIMESTAMP(3), n BIGINT, total INT, PRIMARY KEY (k, window_start) NOT ENFORCED",
		`SELECT k, window_start, COUNT(*), SUM(v) FROM SESSION(TABLE items PARTITION BY k, DESCRIPTOR(ts), INTERVAL '930' SECOND(3))
			GROUP BY k, window_start, window_end`,
		`SELECT k, min(ts), count(*), sum(v) FROM (
			SELECT *, count(*) FILTER (WHERE gap > '930 s') OVER (PARTITION BY k ORDER BY ts) AS session
			FROM (SELECT *, ts - lag(ts) OVER (PARTITION BY k ORDER BY ts) AS gap FROM items) AS gaps) AS numbered GROUP BY k, session`},
	{"top", "window_start TIMESTAMP(3), place BIGINT, code INT, PRIMARY KEY (window_start, place) NOT ENFORCED",
		`SELECT window_start, place, code FROM (
			SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY code DESC) AS place
			FROM TUMBLE(TABLE items, DESCRIPTOR(ts), INTERVAL '1' HOUR)) WHERE place <= 2`,
		`SELECT * FROM (SELECT date_trunc('hour', ts), row_number() OVER (PARTITION BY date_trunc('hour', ts) ORDER BY code DESC) AS place, code
			FROM items) AS ranked WHERE place <= 2`},
}

// Job returns a job file that reads the table through a connector's options.
func Job(columns, options string) string {
	text := "SET 'pgweir.state-retention' = '1 ms';\nCREATE TABLE items (" + columns + ") WITH (" + options + ");\n"
	for _, q := range queries {
		text += fmt.Sprintf("CREATE TABLE `%s` (%s) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = '%[1]s');\n"+
			"INSERT INTO `%[1]s` %[3]s;\n", q.table, q.columns, q.stream)
	}
	return text
}

// Check compares the results of a job that has read all changes.
func (w *Workload) Check(results *harness.DB) {
	results.Expect(`SELECT reason FROM pgweir.dead_letters UNION ALL SELECT reason FROM pgweir.late_events UNION ALL SELECT reason FROM pgweir.refused_rows`)
	for _, q := range queries {
		results.Expect("TABLE "+q.table, w.db.Query(q.batch)...)
	}
}
