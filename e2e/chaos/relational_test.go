//go:build unix

package chaos

func init() {
	scenarios["outer join"] = fromEvents(outerJoinIntoWindow, "answers", `
		SELECT date_bin('30 s', question.ts, '1970-01-01'), count(*), count(answer.id), sum(question.id), sum(answer.id)
		FROM counted AS question LEFT JOIN counted AS answer
		  ON answer.k = question.k AND answer.v <= 10 AND answer.ts BETWEEN question.ts AND question.ts + interval '10 s'
		WHERE question.v > 10 GROUP BY 1`)
	scenarios["top totals"] = fromEvents(topTotals, "leaders", `
		SELECT row_number() OVER (ORDER BY sum(v) DESC, k COLLATE "C"), k, sum(v) FROM counted GROUP BY k ORDER BY 1 LIMIT 20`)
	scenarios["running sum"] = fromEvents(runningSum, "balances", `SELECT id, k, sum(v) OVER (PARTITION BY k ORDER BY ts) FROM counted`)
}

// No table here has a key, so nothing hides a row that is written twice, or isn't taken back.
const (
	outerJoinIntoWindow = `
CREATE TABLE answers (window_start TIMESTAMP(3), pairs BIGINT, answered BIGINT, question_ids BIGINT, answer_ids BIGINT)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'answers');
CREATE VIEW pairs AS
SELECT question.ts, question.id AS question_id, answer.id AS answer_id
FROM events AS question LEFT JOIN events AS answer
  ON answer.k = question.k AND answer.v BETWEEN 1 AND 10 AND answer.ts BETWEEN question.ts AND question.ts + INTERVAL '10' SECOND
WHERE question.v > 10;
INSERT INTO answers
SELECT window_start, COUNT(*), COUNT(answer_id), SUM(question_id), SUM(answer_id)
FROM TABLE(TUMBLE(TABLE pairs, DESCRIPTOR(ts), INTERVAL '30' SECOND)) GROUP BY window_start, window_end;
`
	topTotals = `
CREATE TABLE leaders (place BIGINT, k STRING, total BIGINT)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'leaders');
INSERT INTO leaders
SELECT ROW_NUMBER() OVER (ORDER BY total DESC, k) AS place, k, total
FROM (SELECT k, SUM(v) AS total FROM events WHERE v > 0 GROUP BY k) QUALIFY place <= 20;
`
	runningSum = `
CREATE TABLE balances (id BIGINT, k STRING, balance BIGINT)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'balances');
INSERT INTO balances SELECT id, k, SUM(v) OVER (PARTITION BY k ORDER BY ts) FROM events WHERE v > 0;
`
)
