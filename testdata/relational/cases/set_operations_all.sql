-- The rows are DuckDB's batch answer.
CREATE TABLE result_rows (side STRING, id INT)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT 'both', * FROM (SELECT customer_id FROM orders INTERSECT ALL SELECT owner_id FROM accounts)
UNION ALL
SELECT 'only', * FROM (SELECT customer_id FROM orders WHERE qty = 1 EXCEPT ALL SELECT owner_id FROM accounts)
UNION ALL
SELECT 'small', * FROM (SELECT customer_id FROM orders INTERSECT VALUES (1), (2), (999), (NULL));
