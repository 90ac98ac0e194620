-- The rows are Postgres' batch answer.
CREATE TABLE result_rows (`id` INT, `customer_id` INT, `n` BIGINT)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT a.id, o.customer_id, o.n FROM accounts a FULL JOIN (SELECT customer_id, COUNT(*) AS n FROM orders GROUP BY customer_id) o
ON a.owner_id = o.customer_id AND a.balance > 500 * o.n;
