-- The rows are DuckDB's batch answer.
CREATE TABLE result_rows (customer_id INT, window_start TIMESTAMP(3), n BIGINT)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

CREATE VIEW once AS SELECT customer_id, ts FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY ts) = 1;
INSERT INTO result_rows
SELECT customer_id, window_start, COUNT(*)
FROM TABLE(SESSION(TABLE once PARTITION BY customer_id, DESCRIPTOR(ts), INTERVAL '30' MINUTE)) GROUP BY customer_id, window_start, window_end;
