-- Gives each order the price that its product had when it was placed.
-- A price that arrives late corrects the orders that it applied to.

-- A message looks like {"order_id": 1, "product": "tea", "quantity": 2, "ordered_at": "2026-01-05 09:30:00"}.
CREATE TABLE orders (
  order_id BIGINT,
  product STRING,
  quantity INT,
  ordered_at TIMESTAMP(3),
  WATERMARK FOR ordered_at AS ordered_at - INTERVAL '10' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'orders',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

-- A record's key is {"product": "tea"}, and its value {"price": 4.5, "valid_from": "2026-01-05 09:00:00"}.
-- With a PRIMARY KEY and a WATERMARK, each record is a version of its product's row.
CREATE TABLE prices (
  product STRING,
  price DECIMAL(10, 2),
  valid_from TIMESTAMP(3),
  PRIMARY KEY (product) NOT ENFORCED,
  WATERMARK FOR valid_from AS valid_from - INTERVAL '10' SECOND
) WITH (
  'connector' = 'upsert-kafka',
  'topic' = 'prices',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'key.format' = 'json',
  'value.format' = 'json',
  'value.fields-include' = 'EXCEPT_KEY'
);

CREATE TABLE order_costs (
  order_id BIGINT,
  price DECIMAL(10, 2),
  cost DECIMAL(20, 2),
  PRIMARY KEY (order_id) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'order_costs',
  'username' = 'postgres',
  'password' = 'postgres'
);

-- LEFT keeps an order whose product had no price yet, with NULL for its cost.
INSERT INTO order_costs
SELECT o.order_id, p.price, o.quantity * p.price
FROM orders AS o
LEFT JOIN prices FOR SYSTEM_TIME AS OF o.ordered_at AS p ON p.product = o.product;
