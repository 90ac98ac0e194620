-- Each hour's totals, from those of its users.
SET 'table.exec.source.idle-timeout' = '0';

CREATE TABLE clicks (
  click_id BIGINT,
  user_id BIGINT,
  site STRING,
  page STRING,
  spent DOUBLE,
  clicked_at BIGINT,
  ts AS TO_TIMESTAMP_LTZ(clicked_at, 3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE results (
  window_start TIMESTAMP(3),
  users BIGINT,
  clicks BIGINT,
  most BIGINT,
  PRIMARY KEY (window_start) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT window_start, COUNT(DISTINCT user_id), SUM(clicks), MAX(clicks)
FROM (
  SELECT window_start, window_end, user_id, COUNT(*) AS clicks
  FROM TABLE(TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '1' HOUR))
  GROUP BY window_start, window_end, user_id
)
GROUP BY window_start, window_end;
