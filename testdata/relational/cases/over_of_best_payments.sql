-- Postgres computed the rows, in batch.
CREATE TABLE result_rows (customer_id INT, ms BIGINT, high DECIMAL(10, 2), total DECIMAL(38, 2))
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT customer_id, ms, MAX(paid) OVER last_three, SUM(paid) OVER last_three FROM (
  SELECT o.customer_id, p.paid, p.ts, p.ms, ROW_NUMBER() OVER (PARTITION BY o.order_id ORDER BY p.paid DESC, p.ms) AS place
  FROM orders o JOIN payments p ON p.order_id = o.order_id) AS best
WHERE place = 1 WINDOW last_three AS (PARTITION BY customer_id ORDER BY ts ROWS BETWEEN 2 PRECEDING AND CURRENT ROW);
