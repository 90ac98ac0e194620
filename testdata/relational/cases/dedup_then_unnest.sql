-- The rows are DuckDB's batch answer.
CREATE TABLE result_rows (customer_id INT, place INT, sku STRING)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT customer_id, i.place, i.sku
FROM (SELECT * FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY ts DESC) = 1)
LEFT JOIN UNNEST(items) WITH ORDINALITY AS i (sku, n, place) ON i.n > 1;
