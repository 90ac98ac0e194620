-- Postgres computed the rows, in batch.
CREATE TABLE result_rows (channel STRING, paid DECIMAL(38, 2), so_far DECIMAL(38, 2))
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT channel, SUM(paid), SUM(SUM(paid)) OVER (PARTITION BY channel ORDER BY window_time)
FROM TUMBLE(TABLE payments, DESCRIPTOR(ts), INTERVAL '30' MINUTE) GROUP BY channel, window_start, window_end, window_time;
