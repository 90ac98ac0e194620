-- A legacy window over the TUMBLE_ROWTIME of another.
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
  window_end TIMESTAMP(3),
  last_moment TIMESTAMP(3),
  busiest BIGINT,
  n BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT
  HOP_START(rt, INTERVAL '10' SECOND, INTERVAL '20' SECOND),
  HOP_END(rt, INTERVAL '10' SECOND, INTERVAL '20' SECOND),
  HOP_ROWTIME(rt, INTERVAL '10' SECOND, INTERVAL '20' SECOND),
  MAX(n), COUNT(*)
FROM (
  SELECT TUMBLE_ROWTIME(ts, INTERVAL '5' SECOND) AS rt, k, COUNT(*) AS n
  FROM events
  GROUP BY TUMBLE(ts, INTERVAL '5' SECOND), k
)
GROUP BY HOP(rt, INTERVAL '10' SECOND, INTERVAL '20' SECOND);
