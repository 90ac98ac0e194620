CREATE TABLE tumbled (window_start TIMESTAMP(3), k STRING, n BIGINT, total DECIMAL(20, 2), least_v INT, last_name STRING, first_id INT, last_id INT, PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'tumbled');
INSERT INTO tumbled
SELECT window_start, k, COUNT(*), SUM(price), MIN(v), MAX(visitor), FIRST_VALUE(id), LAST_VALUE(id)
FROM tumbling GROUP BY window_start, window_end, k;

CREATE TABLE hopped (window_start TIMESTAMP(3), k STRING, n BIGINT, total DECIMAL(20, 2), least_v INT, last_name STRING, first_id INT, last_id INT, PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'hopped');
INSERT INTO hopped
SELECT window_start, k, COUNT(*), SUM(price), MIN(v), MAX(visitor), FIRST_VALUE(id), LAST_VALUE(id)
FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '3' MINUTE) GROUP BY window_start, window_end, k;

CREATE TABLE cumulated (window_end TIMESTAMP(3), k STRING, n BIGINT, total DECIMAL(20, 2), least_v INT, last_name STRING, first_id INT, last_id INT, PRIMARY KEY (window_end, k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'cumulated');
INSERT INTO cumulated
SELECT window_end, k, COUNT(*), SUM(price), MIN(v), MAX(visitor), FIRST_VALUE(id), LAST_VALUE(id)
FROM CUMULATE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '4' MINUTE) GROUP BY window_start, window_end, k;

CREATE TABLE sessions (window_start TIMESTAMP(3), window_end TIMESTAMP(3), k STRING, n BIGINT, total DECIMAL(20, 2), least_v INT, last_name STRING, first_id INT, last_id INT, PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'sessions');
INSERT INTO sessions
SELECT window_start, window_end, k, COUNT(*), SUM(price), MIN(v), MAX(visitor), FIRST_VALUE(id), LAST_VALUE(id)
FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '30' SECOND) GROUP BY window_start, window_end, k;

CREATE TABLE totals (k STRING, n BIGINT, total DECIMAL(20, 2), least_v INT, last_name STRING, first_id INT, last_id INT,
  mean INT, halves DOUBLE, spread DECIMAL(20, 3), large BIGINT, PRIMARY KEY (k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'totals');
INSERT INTO totals
SELECT k, COUNT(*), SUM(price), MIN(v), MAX(visitor), FIRST_VALUE(id), LAST_VALUE(id),
  AVG(v), SUM(CAST(v AS DOUBLE) / 2), CAST(VAR_POP(CAST(v AS DOUBLE)) AS DECIMAL(20, 3)), COUNT(*) FILTER (WHERE v > 5)
FROM events GROUP BY k;
