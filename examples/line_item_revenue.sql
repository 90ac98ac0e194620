-- Revenue by line item: what each product earns in each hour, from orders that list their items.
-- A message looks like {"order_id": "o-17", "order_time": "2026-01-05 09:30:00",
--   "items": [{"sku": "tea", "quantity": 2, "price": 3.50}, {"sku": "mug", "quantity": 1, "price": 9.00}]}.

CREATE TABLE orders (
  order_id STRING,
  items ARRAY<ROW<sku STRING, quantity INT, price DECIMAL(10, 2)>>,
  order_time TIMESTAMP(3),
  WATERMARK FOR order_time AS order_time - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'orders',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE line_item_revenue (
  window_start TIMESTAMP(3),
  sku STRING,
  sold BIGINT,
  revenue DECIMAL(18, 2),
  PRIMARY KEY (window_start, sku) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'line_item_revenue',
  'username' = 'postgres',
  'password' = 'postgres'
);

-- An order that was sent twice counts once.
CREATE VIEW unique_orders AS
SELECT * FROM orders
QUALIFY ROW_NUMBER() OVER (PARTITION BY order_id ORDER BY order_time) = 1;

-- A row for each item. It keeps its order's time, so a window can follow.
CREATE VIEW line_items AS
SELECT order_time, item.sku, item.quantity, item.price
FROM unique_orders CROSS JOIN UNNEST(items) AS item;

INSERT INTO line_item_revenue
SELECT window_start, sku, SUM(quantity), SUM(quantity * price)
FROM TABLE(TUMBLE(TABLE line_items, DESCRIPTOR(order_time), INTERVAL '1' HOUR))
GROUP BY window_start, window_end, sku;
