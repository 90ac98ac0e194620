-- The rows are DuckDB's batch answer.
CREATE TABLE result_rows (region STRING, place BIGINT, id INT)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT region, DENSE_RANK() OVER (PARTITION BY region ORDER BY balance / 1000 DESC) AS place, id FROM accounts QUALIFY place <= 2;
