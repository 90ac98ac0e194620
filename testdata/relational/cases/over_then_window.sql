-- Postgres computed the rows, in batch.
CREATE TABLE result_rows (start_ms BIGINT, rises BIGINT)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT UNIX_TIMESTAMP(CAST(window_start AS STRING)) * 1000, COUNT(*) FILTER (WHERE price > earlier)
FROM TUMBLE(TABLE (SELECT ts, price, LAG(price) OVER (PARTITION BY product ORDER BY ts) AS earlier FROM prices), DESCRIPTOR(ts), INTERVAL '30' MINUTE)
GROUP BY window_start, window_end;
