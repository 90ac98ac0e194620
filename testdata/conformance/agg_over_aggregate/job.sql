-- An aggregate over an updating one: rows move between its groups.
CREATE TABLE events (
  k STRING,
  v INT,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE TABLE result_rows (
  n BIGINT,
  num_keys BIGINT,
  highest BIGINT,
  totals BIGINT,
  PRIMARY KEY (n) NOT ENFORCED
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT n, COUNT(*), MAX(total), COUNT(DISTINCT total)
FROM (SELECT k, COUNT(*) AS n, SUM(v) AS total FROM events GROUP BY k)
GROUP BY n;
