-- Sales by hour and shop, following the changes to a Postgres table.
CREATE TABLE sales (
  id BIGINT,
  shop INT,
  amount DECIMAL(10, 2),
  sold_at TIMESTAMP(3),
  WATERMARK FOR sold_at AS sold_at - INTERVAL '5' SECOND
) WITH (
  'connector' = 'postgres-cdc',
  'table-name' = 'sales'
);

CREATE TABLE results (
  window_start TIMESTAMP(3),
  shop INT,
  sales BIGINT,
  revenue DECIMAL(20, 2),
  PRIMARY KEY (window_start, shop) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT window_start, shop, COUNT(*), SUM(amount)
FROM TABLE(TUMBLE(TABLE sales, DESCRIPTOR(sold_at), INTERVAL '1' HOUR))
GROUP BY window_start, window_end, shop;
