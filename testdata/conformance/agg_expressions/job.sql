-- Expressions inside and over aggregates.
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
  window_start TIMESTAMP(3),
  share DOUBLE,
  spread INT,
  label STRING,
  pairs BIGINT,
  mean DOUBLE,
  filled DECIMAL(5, 2)
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT
  window_start,
  CAST(SUM(CASE WHEN k = 'a' THEN 1 ELSE 0 END) AS DOUBLE) / COUNT(*),
  MAX(v) - MIN(v),
  CASE WHEN COUNT(*) > 3 THEN 'busy' ELSE 'calm' END || ':' || MIN(k),
  COUNT(DISTINCT k || CAST(v AS STRING)),
  ROUND(AVG(CAST(v AS DOUBLE)), 2),
  100.0 * COUNT(v) / COUNT(*)
FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY window_start, window_end;
