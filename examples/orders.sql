-- Orders and their value in every 5 seconds.
-- A message looks like {"order_id": "o-17", "amount": 19.99, "order_time": "2026-01-05 09:30:00.250"}.

CREATE TABLE orders (
  order_id STRING,
  amount DECIMAL(10, 2), -- exact, as money should be
  order_time TIMESTAMP(3),
  WATERMARK FOR order_time AS order_time - INTERVAL '2' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'orders',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE order_totals (
  window_start TIMESTAMP(3),
  window_end TIMESTAMP(3),
  num_orders BIGINT,
  total_amount DECIMAL(18, 2),
  PRIMARY KEY (window_start) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'order_totals',
  'username' = 'postgres',
  'password' = 'postgres'
);

INSERT INTO order_totals
SELECT window_start, window_end, COUNT(*), SUM(amount)
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(order_time), INTERVAL '5' SECOND))
GROUP BY window_start, window_end;
