-- Postgres computed the rows, in batch.
CREATE TABLE result_rows (start_ms BIGINT, drops BIGINT, between_rows BIGINT, deepest DECIMAL(11, 2))
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
WITH drops AS (
  SELECT * FROM prices MATCH_RECOGNIZE (PARTITION BY product ORDER BY ts
  MEASURES MATCH_ROWTIME() AS dropped_at, COUNT(B.price) AS between_rows, A.price - C.price AS depth
  PATTERN (A B*? C) WITHIN INTERVAL '40' MINUTE DEFINE C AS C.price < A.price - 10) AS found)
SELECT UNIX_TIMESTAMP(CAST(window_start AS STRING)) * 1000, COUNT(*), SUM(between_rows), MAX(depth)
FROM TUMBLE(TABLE drops, DESCRIPTOR(dropped_at), INTERVAL '30' MINUTE) GROUP BY window_start, window_end;
