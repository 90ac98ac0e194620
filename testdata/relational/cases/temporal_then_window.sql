-- Postgres computed the rows, in batch.
CREATE TABLE result_rows (start_ms BIGINT, orders BIGINT, priced BIGINT, cost DECIMAL(38, 2))
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
WITH costs AS (
  SELECT o.ts, o.qty * v.price AS cost
  FROM orders o LEFT JOIN current_prices FOR SYSTEM_TIME AS OF o.ts AS v ON o.product = v.product AND v.price < o.amount)
SELECT UNIX_TIMESTAMP(CAST(window_start AS STRING)) * 1000, COUNT(*), COUNT(cost), SUM(cost)
FROM TUMBLE(TABLE costs, DESCRIPTOR(ts), INTERVAL '30' MINUTE) GROUP BY window_start, window_end;
