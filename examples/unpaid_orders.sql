-- One row for each order that isn't paid within 15 minutes.
-- An order looks like {"order_id": 1, "amount": 19.99, "ordered_at": "2026-01-05 09:30:00"},
-- and a payment like {"order_id": 1, "paid_at": "2026-01-05 09:32:10"}.

CREATE TABLE orders (
  order_id BIGINT,
  amount DECIMAL(10, 2),
  ordered_at TIMESTAMP(3),
  WATERMARK FOR ordered_at AS ordered_at - INTERVAL '10' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'shop_orders',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE payments (
  order_id BIGINT,
  paid_at TIMESTAMP(3),
  WATERMARK FOR paid_at AS paid_at - INTERVAL '10' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'shop_payments',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE unpaid_orders (
  order_id BIGINT,
  amount DECIMAL(10, 2),
  ordered_at TIMESTAMP(3),
  PRIMARY KEY (order_id) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'unpaid_orders',
  'username' = 'postgres',
  'password' = 'postgres'
);

-- The row appears once the watermarks have passed the 15 minutes. If a payment was
-- made in time and its message comes later still, the row is deleted again.
INSERT INTO unpaid_orders
SELECT o.order_id, o.amount, o.ordered_at
FROM orders AS o
LEFT JOIN payments AS p
  ON p.order_id = o.order_id
  AND p.paid_at BETWEEN o.ordered_at AND o.ordered_at + INTERVAL '15' MINUTE
WHERE p.order_id IS NULL;
