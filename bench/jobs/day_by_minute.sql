-- Each site's visitors in the last day, every minute.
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
  window_end TIMESTAMP(3),
  site STRING,
  visitors BIGINT,
  PRIMARY KEY (window_end, site) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT window_end, site, COUNT(DISTINCT user_id)
FROM TABLE(HOP(TABLE clicks, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '1' DAY))
GROUP BY window_start, window_end, site;
