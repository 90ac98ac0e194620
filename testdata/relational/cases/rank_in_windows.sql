-- The rows are DuckDB's batch answer.
CREATE TABLE result_rows (window_start TIMESTAMP(3), product STRING, n BIGINT, place BIGINT, PRIMARY KEY (window_start, product) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT window_start, product, COUNT(*), RANK() OVER (PARTITION BY window_start, window_end ORDER BY COUNT(*) DESC) AS place
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' HOUR)) GROUP BY window_start, window_end, product QUALIFY place <= 2;
