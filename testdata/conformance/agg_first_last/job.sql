-- FIRST_VALUE and LAST_VALUE skip NULL.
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
  first_v INT,
  last_v INT,
  last_small INT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT k, FIRST_VALUE(v), LAST_VALUE(v), LAST_VALUE(v) FILTER (WHERE v < 5)
FROM events
GROUP BY k;
