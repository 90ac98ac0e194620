-- Functions of numbers.
CREATE TABLE events (
  id INT,
  x DOUBLE,
  n INT,
  d DECIMAL(8, 3)
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE result_rows (
  id INT,
  c1 DECIMAL(8, 3),
  c2 DOUBLE,
  c3 DOUBLE,
  c4 STRING,
  c5 INT,
  c6 DOUBLE,
  c7 DOUBLE,
  c8 DOUBLE,
  c9 DOUBLE,
  c10 DOUBLE,
  c11 DOUBLE,
  c12 DOUBLE,
  c13 STRING,
  c14 STRING,
  c15 STRING,
  c16 STRING,
  c17 INT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT
  id,
  ABS(d) AS c1,
  SIGN(x) AS c2,
  FLOOR(x) AS c3,
  CAST(CEIL(d) AS STRING) AS c4,
  MOD(n, 4) AS c5,
  POWER(x, 2) AS c6,
  SQRT(x) AS c7,
  LN(x) AS c8,
  LOG(2, ABS(n) + 1) AS c9,
  EXP(x) AS c10,
  ATAN2(x, n) AS c11,
  SIN(RADIANS(x)) AS c12,
  CAST(TRUNCATE(d, 1) AS STRING) AS c13,
  CAST(d / 3 AS STRING) AS c14,
  CAST(d * d + n AS STRING) AS c15,
  CAST(n / 2.0 AS STRING) AS c16,
  ROUND(n * 15, -1) AS c17
FROM events;
