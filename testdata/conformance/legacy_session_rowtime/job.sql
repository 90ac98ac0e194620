-- SESSION_ROWTIME, and HAVING on a legacy session.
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
  k STRING,
  last_moment TIMESTAMP(3),
  seconds_open INT,
  n BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT
  k, SESSION_ROWTIME(ts, INTERVAL '8' SECOND),
  TIMESTAMPDIFF(SECOND, SESSION_START(ts, INTERVAL '8' SECOND), SESSION_END(ts, INTERVAL '8' SECOND)),
  COUNT(*)
FROM events
GROUP BY k, SESSION(ts, INTERVAL '8' SECOND)
HAVING COUNT(*) > 1;
