-- The rows are DuckDB's batch answer.
CREATE TABLE result_rows (product STRING, window_start TIMESTAMP(3), n BIGINT)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

CREATE VIEW counts AS SELECT product, window_time AS ts, COUNT(*) AS n
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' MINUTE)) GROUP BY product, window_start, window_end, window_time;
INSERT INTO result_rows
SELECT product, window_start, SUM(n)
FROM TABLE(SESSION(TABLE counts PARTITION BY product, DESCRIPTOR(ts), INTERVAL '20' MINUTE)) GROUP BY product, window_start, window_end;
