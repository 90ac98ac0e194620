-- Every click becomes a row.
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
  click_id BIGINT,
  user_id BIGINT,
  site STRING,
  page STRING,
  spent DOUBLE,
  clicked_at TIMESTAMP(3)
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT click_id, user_id, site, page, spent, CAST(ts AS TIMESTAMP(3))
FROM clicks;
