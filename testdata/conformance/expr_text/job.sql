-- Patterns, splitting, padding and digests.
CREATE TABLE events (
  id INT,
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
  c1 BOOLEAN,
  c2 STRING,
  c3 STRING,
  c4 STRING,
  c5 STRING,
  c6 STRING,
  c7 STRING,
  c8 STRING,
  c9 STRING,
  c10 INT,
  c11 STRING,
  c12 STRING,
  c13 STRING,
  c14 STRING
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT
  id,
  REGEXP(s, '[0-9]{2}') AS c1,
  REGEXP_EXTRACT(s, '([a-z]+)/([0-9]+)', 2) AS c2,
  REGEXP_REPLACE(s, '[^a-z]+', '-') AS c3,
  SPLIT_INDEX(s, '/', 2) AS c4,
  PARSE_URL(s, 'QUERY', 'item') AS c5,
  INITCAP(s) AS c6,
  LPAD(TRIM(s), 5, '*') AS c7,
  RIGHT(s, 4) AS c8,
  SUBSTRING(s FROM 3 FOR 4) AS c9,
  POSITION('a' IN s) AS c10,
  CONCAT_WS('|', LEFT(s, 3), NULLIF(s, s), 'z') AS c11,
  MD5(s) AS c12,
  TO_BASE64(s) AS c13,
  CAST(s AS VARCHAR(3)) AS c14
FROM events;
