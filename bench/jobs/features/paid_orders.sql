-- Each payment with its order, however long ago that was.
CREATE TABLE events (
  is_payment BOOLEAN,
  order_id BIGINT,
  amount BIGINT
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE results (
  order_id BIGINT,
  ordered BIGINT,
  paid BIGINT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'results'
);

INSERT INTO results
SELECT o.order_id, o.amount, p.amount
FROM (SELECT * FROM events WHERE NOT is_payment) AS o JOIN (SELECT * FROM events WHERE is_payment) AS p ON o.order_id = p.order_id;
