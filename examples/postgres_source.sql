-- Keeps hourly sales by shop for an application's table, with no Kafka. The totals
-- follow every INSERT, UPDATE and DELETE. The server needs wal_level = logical, and
-- the table a primary key:
--
--   CREATE TABLE sales (id bigint PRIMARY KEY, shop text, amount numeric(10, 2), sold_at timestamp);
--
--   pgweir run examples/postgres_source.sql --postgres postgres://...

-- Show each hour as it changes, not only once it is over.
SET 'pgweir.emit' = 'on-update';

CREATE TABLE sales (
  id BIGINT,
  shop STRING,
  amount DECIMAL(10, 2),
  sold_at TIMESTAMP(3),
  WATERMARK FOR sold_at AS sold_at - INTERVAL '5' SECOND,
  PRIMARY KEY (id) NOT ENFORCED
) WITH (
  'connector' = 'postgres-cdc',
  'hostname' = 'postgres',
  'database-name' = 'postgres',
  'username' = 'postgres',
  'password' = 'postgres',
  'schema-name' = 'public',
  'table-name' = 'sales'
);

CREATE TABLE hourly_sales (
  window_start TIMESTAMP(3),
  shop STRING,
  num_sales BIGINT,
  revenue DECIMAL(20, 2),
  PRIMARY KEY (window_start, shop) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'hourly_sales',
  'username' = 'postgres',
  'password' = 'postgres'
);

INSERT INTO hourly_sales
SELECT window_start, shop, COUNT(*), SUM(amount)
FROM TABLE(TUMBLE(TABLE sales, DESCRIPTOR(sold_at), INTERVAL '1' HOUR))
GROUP BY window_start, window_end, shop;
