-- The rows are DuckDB's batch answer.
CREATE TABLE result_rows (window_start TIMESTAMP(3), product STRING, resent BOOLEAN, level BIGINT, buyers BIGINT)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT window_start, product, resent, GROUPING_ID(product, resent), COUNT(DISTINCT customer_id)
FROM TABLE(HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '2' HOUR, INTERVAL '4' HOUR))
GROUP BY window_start, window_end, CUBE (product, resent) HAVING GROUPING(product) = 1 OR COUNT(*) > 5;
