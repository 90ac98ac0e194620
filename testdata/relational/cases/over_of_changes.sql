-- Postgres computed the rows, in batch.
CREATE TABLE result_rows (id INT, richer BIGINT, least_nearby BIGINT)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT id, SUM(balance) OVER (PARTITION BY region ORDER BY balance DESC), MIN(balance) OVER (ORDER BY id RANGE 3 PRECEDING) FROM accounts;
