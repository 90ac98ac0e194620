-- CASE, IN, BETWEEN and LIKE, with NULL among their arguments.
CREATE TABLE events (
  id INT,
  s STRING,
  v INT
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
  c2 DOUBLE,
  c3 BOOLEAN,
  c4 BOOLEAN,
  c5 BOOLEAN,
  c6 BOOLEAN,
  c7 BOOLEAN,
  c8 BOOLEAN,
  c9 BOOLEAN,
  c10 BOOLEAN,
  c11 STRING,
  c12 STRING,
  c13 INT,
  c14 BOOLEAN,
  c15 BOOLEAN,
  c16 INT
) WITH (
  'connector' = 'jdbc',
  'url' = '${JDBC_URL}',
  'table-name' = 'result_rows'
);

INSERT INTO result_rows
SELECT
  id,
  CASE v WHEN 1 THEN 'one' WHEN 5 THEN 'several' END AS c1,
  CASE WHEN v > 1 THEN 1.5 WHEN v = 1 THEN 2 ELSE v END AS c2,
  v IN (1, 2, 5) AS c3,
  s NOT IN ('apple', 'pear') AS c4,
  v NOT BETWEEN 0 AND 1 AS c5,
  v BETWEEN SYMMETRIC 5 AND 1 AS c6,
  s LIKE '%p_e' AS c7,
  s LIKE '_!_%!%' ESCAPE '!' AS c8,
  s NOT LIKE 'n_e%' AS c9,
  s SIMILAR TO '(a|b)%' AS c10,
  IF(v > 0, s, 'none') AS c11,
  COALESCE(NULLIF(s, ''), 'empty') AS c12,
  IFNULL(v, -1) AS c13,
  v IS DISTINCT FROM 1 AS c14,
  (v > 0 OR s = '') IS NOT TRUE AS c15,
  GREATEST(v, 2) AS c16
FROM events;
