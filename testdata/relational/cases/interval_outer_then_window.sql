-- The rows are Postgres' batch answer.
CREATE TABLE result_rows (`window_start` TIMESTAMP(3), `n` BIGINT, `paid` BIGINT, PRIMARY KEY (window_start) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT TUMBLE_START(o.ts, INTERVAL '1' HOUR) AS window_start, COUNT(*) AS n, COUNT(p.payment_id) AS paid
FROM orders o LEFT JOIN payments p ON o.order_id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '10' MINUTE
GROUP BY TUMBLE(o.ts, INTERVAL '1' HOUR);
