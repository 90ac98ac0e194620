-- DATE, TIME, BYTES, BOOLEAN and the small numbers as keys and in aggregates.
CREATE TABLE events (
  d DATE,
  t TIME(0),
  b BYTES,
  flag BOOLEAN,
  tiny TINYINT,
  small SMALLINT,
  f FLOAT
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE result_rows (
  d DATE,
  b BYTES,
  flag BOOLEAN,
  earliest TIME(0),
  latest_day DATE,
  tiny TINYINT,
  small SMALLINT,
  f FLOAT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT d, b, flag, MIN(t), MAX(d), MIN(tiny), AVG(small), SUM(f)
FROM events
GROUP BY d, b, flag;
