-- Functions that read the job's time zone.
SET 'table.local-time-zone' = 'America/New_York';

CREATE TABLE events (
  id INT,
  seconds_since BIGINT,
  s STRING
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
  c2 STRING,
  c3 TIMESTAMP(3),
  c4 BIGINT,
  c5 TIMESTAMP(3),
  c6 DATE,
  c7 STRING,
  c8 TIMESTAMP_LTZ(3),
  c9 TIMESTAMP_LTZ(3),
  c10 STRING,
  c11 DATE
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT
  id,
  FROM_UNIXTIME(seconds_since) AS c1,
  FROM_UNIXTIME(seconds_since, 'yyyy/MM/dd HH') AS c2,
  TO_TIMESTAMP(FROM_UNIXTIME(seconds_since)) AS c3,
  UNIX_TIMESTAMP(s) AS c4,
  TO_TIMESTAMP_LTZ(seconds_since, 0) AS c5,
  CAST(TO_TIMESTAMP_LTZ(seconds_since, 0) AS DATE) AS c6,
  DATE_FORMAT(TO_TIMESTAMP_LTZ(seconds_since, 0), 'HH:mm') AS c7,
  FLOOR(TO_TIMESTAMP_LTZ(seconds_since, 0) TO HOUR) AS c8,
  CAST(TO_TIMESTAMP(s) AS TIMESTAMP_LTZ(3)) AS c9,
  CONVERT_TZ(s, 'America/New_York', 'Asia/Kolkata') AS c10,
  TO_DATE(s) AS c11
FROM events;
