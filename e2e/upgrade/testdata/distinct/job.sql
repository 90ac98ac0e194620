CREATE TABLE tumbled (window_start TIMESTAMP(3), k STRING, visitors BIGINT, total BIGINT, PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'tumbled');
INSERT INTO tumbled
SELECT window_start, k, COUNT(DISTINCT visitor), SUM(DISTINCT v)
FROM tumbling GROUP BY window_start, window_end, k;

CREATE TABLE hopped (window_start TIMESTAMP(3), k STRING, visitors BIGINT, total BIGINT, PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'hopped');
INSERT INTO hopped
SELECT window_start, k, COUNT(DISTINCT visitor), SUM(DISTINCT v)
FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '3' MINUTE) GROUP BY window_start, window_end, k;

CREATE TABLE cumulated (window_end TIMESTAMP(3), k STRING, visitors BIGINT, total BIGINT, PRIMARY KEY (window_end, k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'cumulated');
INSERT INTO cumulated
SELECT window_end, k, COUNT(DISTINCT visitor), SUM(DISTINCT v)
FROM CUMULATE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '4' MINUTE) GROUP BY window_start, window_end, k;

CREATE TABLE sessions (window_start TIMESTAMP(3), window_end TIMESTAMP(3), k STRING, visitors BIGINT, total BIGINT, PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'sessions');
INSERT INTO sessions
SELECT window_start, window_end, k, COUNT(DISTINCT visitor), SUM(DISTINCT v)
FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '30' SECOND) GROUP BY window_start, window_end, k;

CREATE TABLE totals (k STRING, visitors BIGINT, total BIGINT, PRIMARY KEY (k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'totals');
INSERT INTO totals
SELECT k, COUNT(DISTINCT visitor), SUM(DISTINCT v)
FROM events GROUP BY k;
