-- Each user's last click of each hour.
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
  user_id BIGINT,
  click_id BIGINT,
  PRIMARY KEY (window_start, user_id) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT window_start, user_id, click_id
FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, user_id ORDER BY ts DESC) AS place
  FROM TABLE(TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '1' HOUR))
)
WHERE place = 1;
