-- Aggregates of DECIMAL are exact, and keep Flink's scales.
CREATE TABLE events (
  price DECIMAL(10, 2),
  quantity INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE result_rows (
  window_start TIMESTAMP(3),
  total DECIMAL(38, 2),
  mean DECIMAL(38, 6),
  lowest DECIMAL(10, 2),
  revenue DECIMAL(38, 2),
  distinct_mean DECIMAL(38, 6),
  per_item STRING,
  rounded DECIMAL(12, 1)
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT
  window_start, SUM(price), AVG(price), MIN(price), SUM(price * quantity), AVG(DISTINCT price),
  CAST(SUM(price) / SUM(quantity) AS STRING), ROUND(AVG(price), 1)
FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY window_start, window_end;
