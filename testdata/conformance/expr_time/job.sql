-- Parts of a timestamp, rounding and arithmetic.
CREATE TABLE events (
  id INT,
  ts TIMESTAMP(3)
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE result_rows (
  id INT,
  c1 STRING,
  c2 BIGINT,
  c3 BIGINT,
  c4 BIGINT,
  c5 BIGINT,
  c6 BIGINT,
  c7 TIMESTAMP(3),
  c8 TIMESTAMP(3),
  c9 TIMESTAMP(3),
  c10 TIMESTAMP(3),
  c11 INT,
  c12 INT,
  c13 DATE,
  c14 STRING,
  c15 TIMESTAMP(3),
  c16 BOOLEAN
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT
  id,
  DATE_FORMAT(ts, 'EEE dd MMM yyyy hh:mm a') AS c1,
  EXTRACT(DOY FROM ts) AS c2,
  WEEK(ts) AS c3,
  DAYOFWEEK(ts) AS c4,
  QUARTER(ts) AS c5,
  HOUR(ts) AS c6,
  FLOOR(ts TO HOUR) AS c7,
  CEIL(ts TO MINUTE) AS c8,
  TIMESTAMPADD(MONTH, 1, ts) AS c9,
  ts - INTERVAL '1 12' DAY TO HOUR AS c10,
  TIMESTAMPDIFF(DAY, ts, TIMESTAMP '2024-03-01 00:00:00') AS c11,
  TIMESTAMPDIFF(MONTH, ts, TIMESTAMP '2024-03-01 00:00:00') AS c12,
  CAST(ts AS DATE) AS c13,
  CAST(ts AS STRING) AS c14,
  CAST(ts AS TIMESTAMP(0)) AS c15,
  ts > '2021-01-03 00:00:00' AS c16
FROM events;
