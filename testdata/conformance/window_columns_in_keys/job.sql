-- Keys and aggregates computed from the window's columns.
CREATE TABLE events (
  k STRING,
  v INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE result_rows (
  label STRING,
  half INT,
  n BIGINT,
  longest_wait INT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT
  DATE_FORMAT(window_start, 'mm:ss'), TIMESTAMPDIFF(SECOND, window_start, ts) / 5,
  COUNT(*), MAX(TIMESTAMPDIFF(SECOND, ts, window_end))
FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY window_start, window_end, TIMESTAMPDIFF(SECOND, window_start, ts) / 5;
