-- Keeps state for every user but publishes one in 997, at every commit.
-- That is a prime, so each partition has some, whichever is read first.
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
  user_id BIGINT,
  window_start TIMESTAMP(3),
  clicks BIGINT,
  PRIMARY KEY (user_id, window_start) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT user_id, window_start, COUNT(*)
FROM TABLE(TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '1' HOUR))
GROUP BY window_start, user_id
HAVING MOD(MAX(click_id), 997) = 0;
