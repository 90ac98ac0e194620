-- HOP with named arguments and an offset.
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
  k STRING,
  n BIGINT,
  total BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT window_start, window_end, k, COUNT(*), SUM(v)
FROM TABLE(HOP(
  DATA => TABLE events, TIMECOL => DESCRIPTOR(ts),
  SLIDE => INTERVAL '5' SECONDS, SIZE => INTERVAL '10' SECONDS, `OFFSET` => INTERVAL '2' SECONDS))
GROUP BY window_start, window_end, k;
