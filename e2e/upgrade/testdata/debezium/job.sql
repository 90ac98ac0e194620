CREATE TABLE orders (
  id INT, k STRING, v INT, price DECIMAL(10, 2), ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka', 'topic' = '${EVENTS}', 'properties.bootstrap.servers' = 'kafka:9092',
  'scan.startup.mode' = 'earliest-offset', 'format' = 'debezium-json', 'debezium-json.timestamp-format.standard' = 'ISO-8601'
);

CREATE TABLE minutes (window_start TIMESTAMP(3), k STRING, n BIGINT, total DECIMAL(20, 2), PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'minutes');
INSERT INTO minutes
SELECT window_start, k, COUNT(*), SUM(price)
FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE) GROUP BY window_start, window_end, k;

CREATE TABLE totals (k STRING, n BIGINT, total DECIMAL(20, 2), mean INT, kinds BIGINT, PRIMARY KEY (k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'totals');
INSERT INTO totals
SELECT k, COUNT(*), SUM(price), AVG(v), COUNT(DISTINCT v) FROM orders GROUP BY k;

CREATE TABLE mirror (id INT, k STRING, price DECIMAL(10, 2), PRIMARY KEY (id) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'mirror');
INSERT INTO mirror
SELECT id, k, price FROM orders;
