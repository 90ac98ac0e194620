-- WITH, where one named query reads another.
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
  window_end TIMESTAMP(3),
  k STRING,
  doubled BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
WITH positive AS (
  SELECT UPPER(k) AS k, v, ts FROM events WHERE v > 0
), totals (closes, name, total) AS (
  SELECT window_end, k, SUM(v)
  FROM TABLE(TUMBLE(TABLE positive, DESCRIPTOR(ts), INTERVAL '10' SECOND))
  GROUP BY window_start, window_end, k
)
SELECT t.closes, t.name, t.total * 2 FROM totals AS t WHERE t.total > 3;
