CREATE VIEW minutes AS
SELECT window_start AS minute_start, window_time AS minute_time, k, COUNT(*) AS n
FROM tumbling GROUP BY window_start, window_end, window_time, k;

CREATE TABLE busiest (window_start TIMESTAMP(3), k STRING, most BIGINT, n BIGINT, PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'busiest');
INSERT INTO busiest
SELECT window_start, k, MAX(n), SUM(n)
FROM TUMBLE(TABLE minutes, DESCRIPTOR(minute_time), INTERVAL '4' MINUTE) GROUP BY window_start, window_end, k;

CREATE TABLE top_two (window_start TIMESTAMP(3), place BIGINT, k STRING, total DECIMAL(20, 2), PRIMARY KEY (window_start, place) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'top_two');
INSERT INTO top_two
SELECT window_start, place, k, total FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC) AS place
  FROM (SELECT window_start, window_end, k, SUM(price) AS total FROM tumbling GROUP BY window_start, window_end, k)
) WHERE place <= 2;

CREATE TABLE latest (window_start TIMESTAMP(3), k STRING, id INT, PRIMARY KEY (window_start, k) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'latest');
INSERT INTO latest
SELECT window_start, k, id FROM (
  SELECT window_start, k, id, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, k ORDER BY ts DESC) AS place FROM tumbling
) WHERE place = 1;

CREATE TABLE histogram (n BIGINT, visitors BIGINT, PRIMARY KEY (n) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'histogram');
INSERT INTO histogram
SELECT n, COUNT(*) FROM (SELECT visitor, k, COUNT(*) AS n FROM events GROUP BY visitor, k) GROUP BY n;
