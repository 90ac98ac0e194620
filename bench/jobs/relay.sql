-- Copies each click to another topic, by way of Postgres' log.
CREATE TABLE clicks (
  click_id BIGINT,
  user_id BIGINT,
  site STRING,
  spent DOUBLE
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE copies (
  click_id BIGINT,
  user_id BIGINT,
  site STRING,
  spent DOUBLE
) WITH (
  'connector' = 'kafka',
  'topic' = 'pgweir-bench-relayed',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'key.format' = 'json',
  'key.fields' = 'user_id',
  'value.format' = 'json'
);

INSERT INTO copies SELECT * FROM clicks;
