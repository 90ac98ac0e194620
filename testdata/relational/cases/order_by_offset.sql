-- The rows are DuckDB's batch answer.
CREATE TABLE result_rows (customer_id INT, PRIMARY KEY (customer_id) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT customer_id FROM orders WHERE customer_id IS NOT NULL GROUP BY customer_id
ORDER BY SUM(amount) DESC, 1 OFFSET 2 ROWS FETCH NEXT 4 ROWS ONLY;
