-- A STRING column beside a number is compared as a number.
CREATE TABLE events (
  id INT,
  s STRING,
  x DOUBLE
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE result_rows (
  id INT,
  c1 BOOLEAN,
  c2 BOOLEAN,
  c3 BOOLEAN,
  c4 BOOLEAN
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT
  id,
  s > 8 AS c1,
  s <= x AS c2,
  s BETWEEN 1 AND 9 AS c3,
  s IN (7, 8) AS c4
FROM events;
