-- Postgres computed the rows, in batch.
CREATE TABLE result_rows (ms BIGINT, products BIGINT, recent_products BIGINT, large BIGINT, next_qty INT, place BIGINT, last_products STRING)
WITH ('connector' = 'jdbc', 'url' = '${JDBC_URL}', 'table-name' = 'result_rows');

INSERT INTO result_rows
SELECT ms, COUNT(DISTINCT product) OVER w, COUNT(DISTINCT product) OVER (w RANGE INTERVAL '30' MINUTE PRECEDING),
  SUM(DISTINCT qty) FILTER (WHERE amount > 50) OVER (w ROWS UNBOUNDED PRECEDING), LEAD(qty, 2, 0) OVER by_product, RANK() OVER by_product,
  LISTAGG(product, '+') OVER (ORDER BY ts ROWS 2 PRECEDING)
FROM orders WINDOW w AS (PARTITION BY customer_id ORDER BY ts), by_product AS (PARTITION BY product ORDER BY ts);
