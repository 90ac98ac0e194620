-- The rows are Postgres' batch answer.
CREATE TABLE result_rows (`id` INT, `richer` BIGINT, PRIMARY KEY (id) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT a.id, COUNT(b.id) AS richer FROM accounts a LEFT JOIN accounts b ON a.region = b.region AND a.balance < b.balance GROUP BY a.id;
