-- Aggregates with no GROUP BY make one row.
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
  n BIGINT,
  kinds BIGINT,
  latest TIMESTAMP(3),
  spread DOUBLE
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT COUNT(*), COUNT(DISTINCT k), MAX(ts), VAR_SAMP(CAST(v AS DOUBLE))
FROM events;
