//go:build unix

package chaos

import (
	"math/rand/v2"
	"testing"

	"pgweir/e2e/harness"
)

func init() {
	scenarios["pass-through"] = fromEvents(passThrough, "copies", `SELECT part, pos, id, k, v, ts FROM counted`)
	scenarios["hop"] = fromEvents(hop, "hops", `
		SELECT start, start + interval '30 s', k, count(*), sum(id), max(v), count(DISTINCT v)
		FROM counted, generate_series(0, 2) AS back,
		     LATERAL (SELECT date_bin('10 s', ts, '1970-01-01') - back * interval '10 s' AS start) AS hop
		GROUP BY start, k`)
	scenarios["session"] = fromEvents(session, "sessions", `
		WITH marked AS (SELECT *, ts - lag(ts) OVER (PARTITION BY k ORDER BY ts) > interval '5 s' AS begins FROM counted),
		     numbered AS (SELECT *, count(*) FILTER (WHERE begins) OVER (PARTITION BY k ORDER BY ts) AS number FROM marked)
		SELECT k, min(ts), max(ts) + interval '5 s', count(*), sum(id) FROM numbered GROUP BY k, number`)
}

// fromEvents is a job that reads events, and whose table must equal a batch query.
func fromEvents(sql, table, batch string) scenario {
	return func(t *testing.T, on *cluster, db *harness.DB, random *rand.Rand) workload {
		input := newEvents(t, on, random)
		return workload{
			sql: eventsTable + sql, variables: []string{"TOPIC=" + input.topic}, writes: table, feed: input.feed,
			check: func() {
				input.record(db)
				account(db)
				defer account(db) // a former owner may have had a batch left to commit
				db.Await(difference("TABLE "+table, batch))
			},
		}
	}
}

// Neither copies nor hops has a key, so nothing hides a row that is written twice.
const (
	passThrough = `
CREATE TABLE copies (part INT, pos BIGINT, id BIGINT, k STRING, v INT, ts TIMESTAMP(3))
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'copies');
INSERT INTO copies SELECT part, pos, id, k, v, ts FROM events WHERE v > 0;
`
	hop = `
CREATE TABLE hops (window_start TIMESTAMP(3), window_end TIMESTAMP(3), k STRING, n BIGINT, ids BIGINT, top INT, kinds BIGINT)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'hops');
INSERT INTO hops
SELECT window_start, window_end, k, COUNT(*), SUM(id), MAX(v), COUNT(DISTINCT v)
FROM TABLE(HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '30' SECOND))
WHERE v > 0 GROUP BY window_start, window_end, k;
`
	session = `
CREATE TABLE sessions (k STRING, window_start TIMESTAMP(3), window_end TIMESTAMP(3), n BIGINT, ids BIGINT, PRIMARY KEY (k, window_start) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'sessions');
CREATE VIEW wanted AS SELECT * FROM events WHERE v > 0;
INSERT INTO sessions
SELECT k, window_start, window_end, COUNT(*), SUM(id)
FROM TABLE(SESSION(TABLE wanted PARTITION BY k, DESCRIPTOR(ts), INTERVAL '5' SECOND))
GROUP BY k, window_start, window_end;
`
)
