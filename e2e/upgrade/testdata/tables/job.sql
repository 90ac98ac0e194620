CREATE TABLE keyless (window_start TIMESTAMP(3), v INT, n BIGINT)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'keyless');
INSERT INTO keyless
SELECT window_start, v / 4, COUNT(*) FROM tumbling GROUP BY window_start, window_end, v / 4;

-- A key of each type, and NULL, must find the group that the released program stored.
CREATE TABLE every_key (b BOOLEAN, i BIGINT, d DECIMAL(10, 2), f DOUBLE, s STRING, bin BYTES, on_day DATE, at_hour TIMESTAMP(3), n BIGINT)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'every_key');
INSERT INTO every_key
SELECT b, i, d, f, s, bin, on_day, at_hour, COUNT(*) FROM (
  SELECT v > 5 AS b, CAST(v / 6 - 1 AS BIGINT) AS i, CAST(v / 6 - 0.25 AS DECIMAL(10, 2)) AS d, CAST(v / 6 AS DOUBLE) / 2 AS f,
    k AS s, ENCODE(k, 'UTF-8') AS bin, CAST(ts AS DATE) AS on_day, FLOOR(ts TO HOUR) AS at_hour
  FROM events
) GROUP BY b, i, d, f, s, bin, on_day, at_hour;

-- The key leaves the window out, so the rows compete for it in a ledger. Late events take some of them back.
CREATE TABLE newest_lone (k STRING, visitor STRING, window_start TIMESTAMP(3), PRIMARY KEY (k, visitor) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'newest_lone');
INSERT INTO newest_lone
SELECT k, visitor, window_start FROM tumbling WHERE ts < TIMESTAMP '2024-01-01 00:09:00'
GROUP BY window_start, window_end, k, visitor HAVING COUNT(*) = 1;

CREATE TABLE copies (id INT, k STRING, price DECIMAL(10, 2))
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'copies');
INSERT INTO copies
SELECT id, k, price FROM events;

CREATE TABLE keyed_copies (slot INT, id INT, PRIMARY KEY (slot) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'keyed_copies');
INSERT INTO keyed_copies
SELECT MOD(id, 70), id FROM events;

CREATE TABLE names (k STRING, name STRING)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'names');
CREATE VIEW with_names AS
SELECT e.ts, n.name FROM events AS e JOIN names FOR SYSTEM_TIME AS OF e.proc_time AS n ON n.k = e.k;
CREATE TABLE named (window_start TIMESTAMP(3), name STRING, n BIGINT, PRIMARY KEY (window_start, name) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'named');
INSERT INTO named
SELECT window_start, name, COUNT(*) FROM TUMBLE(TABLE with_names, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
GROUP BY window_start, window_end, name;
