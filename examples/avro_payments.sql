-- Sums payments by currency from a topic of Avro messages. Each message names its
-- schema in a Confluent schema registry, and fields are found by name, so producers
-- may add or reorder theirs.
--
--   pgweir run examples/avro_payments.sql --kafka localhost:9092 --postgres postgres://...

CREATE TABLE payments (
  currency STRING,
  amount DECIMAL(12, 2), -- Avro's logical type decimal
  paid_at TIMESTAMP(3),  -- timestamp-millis
  WATERMARK FOR paid_at AS paid_at - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = 'payments',
  'properties.bootstrap.servers' = 'redpanda:29092',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'avro-confluent',
  'avro-confluent.url' = 'http://localhost:8081'
);

CREATE TABLE daily_payments (
  window_start TIMESTAMP(3),
  currency STRING,
  total DECIMAL(20, 2),
  PRIMARY KEY (window_start, currency) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = 'jdbc:postgresql://postgres:5432/postgres',
  'table-name' = 'daily_payments',
  'username' = 'postgres',
  'password' = 'postgres'
);

INSERT INTO daily_payments
SELECT window_start, currency, SUM(amount)
FROM TABLE(TUMBLE(TABLE payments, DESCRIPTOR(paid_at), INTERVAL '1' DAY))
GROUP BY window_start, window_end, currency;
