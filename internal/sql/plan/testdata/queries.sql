-- Pass-through, with a column list.
INSERT INTO plain (k, n) SELECT who.name, doubled + part FROM events e WHERE e.v BETWEEN 1 AND 5;

-- Grouped by one edge, rows appear as they change.
INSERT INTO keyed SELECT window_start, k, COUNT(DISTINCT page) FILTER (WHERE v > 0) FROM hopping GROUP BY k, window_start;

-- TUMBLE's columns can be used before the aggregation.
INSERT INTO keyed SELECT window_start, k, MAX(TIMESTAMPDIFF(SECOND, window_start, ts)) FROM tumbling GROUP BY window_start, window_end, k;

-- What depends only on HOP's window waits until after the stage.
INSERT INTO keyed SELECT window_end, DATE_FORMAT(window_start, 'HH'), SUM(v) FROM hopping
WHERE v > 0 AND MINUTE(window_start) = 0 GROUP BY window_start, window_end, DATE_FORMAT(window_start, 'HH');

-- What depends on both the row and its window needs a row for each window.
INSERT INTO keyed SELECT window_start, k, COUNT(*) FROM hopping WHERE ts > window_start GROUP BY window_start, window_end, k;

-- The start doesn't identify a window of CUMULATE.
INSERT INTO keyed SELECT window_start, k, COUNT(*) FROM growing GROUP BY window_start, k;

-- Sessions without aggregation.
INSERT INTO plain SELECT window_start, page, v FROM visits WHERE v > 0;

-- Sessions grouped across their partitions are formed first.
INSERT INTO plain SELECT window_start, page, COUNT(*) FROM visits GROUP BY window_start, window_end, page;

-- Sessions that all keys share.
INSERT INTO keyed SELECT window_start, k, COUNT(*) FROM TABLE(SESSION(TABLE events, DESCRIPTOR(ts), INTERVAL '1 2' DAY TO HOUR))
GROUP BY window_start, window_end, k;

-- A legacy window in processing time.
INSERT INTO keyed SELECT HOP_END(proc, INTERVAL '7' SECOND, INTERVAL '2' SECOND), k, COUNT(*) FROM events
GROUP BY HOP(proc, INTERVAL '7' SECOND, INTERVAL '2' SECOND), k HAVING MIN(v) > 1;

-- Time survives UNION ALL and WITH.
INSERT INTO keyed WITH both_kinds AS (SELECT k, ts, big FROM events UNION ALL SELECT k, ts, v FROM changes)
SELECT window_start, k, SUM(big) FROM TUMBLE(TABLE both_kinds, DESCRIPTOR(ts), INTERVAL '1' HOUR) GROUP BY window_start, window_end, k;

-- A window over windows.
INSERT INTO keyed SELECT window_start, k, MAX(n) FROM TUMBLE((SELECT rowtime, k, n FROM counts), DESCRIPTOR(rowtime), INTERVAL '1' HOUR)
GROUP BY window_start, window_end, k;

-- Aggregates over aggregates, within their windows and across them.
EXECUTE STATEMENT SET BEGIN
INSERT INTO plain SELECT window_start, 'peak', MAX(n) FROM counts GROUP BY window_start, window_end;
INSERT INTO plain (k, n) SELECT k, MAX(n) FROM counts GROUP BY k;
END;

-- Top-N in the SELECT that aggregates.
INSERT INTO plain SELECT window_end, k, SUM(v) FROM hopping GROUP BY window_start, window_end, k
QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY SUM(v) DESC) < 4;

-- Deduplication straight over a window function.
INSERT INTO keyed SELECT window_start, k, v FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, k ORDER BY ts DESC) AS rn FROM tumbling) WHERE rn = 1;

-- Two lookups in one table, one by a wider key.
INSERT INTO plain SELECT ts, a.name || b.loud, v FROM events
JOIN zones FOR SYSTEM_TIME AS OF proc AS a ON a.id = v AND a.name <> 'x'
LEFT JOIN zones FOR SYSTEM_TIME AS OF proc AS b ON big = b.id;

-- A lookup after the aggregation.
INSERT INTO keyed SELECT window_start, z.name, n FROM counts JOIN zones FOR SYSTEM_TIME AS OF PROCTIME() z ON z.name = k;

-- A random value is drawn once.
INSERT INTO plain SELECT ts, id, v FROM (SELECT ts, v, UUID() AS id FROM events) WHERE id LIKE 'a%';

-- SELECT DISTINCT, and CREATE TABLE AS.
CREATE TABLE pages WITH ('connector' = 'jdbc', 'url' = 'postgres://db:5432/app', 'table-name' = 'Site.Pages') AS SELECT DISTINCT page, k FROM events;

-- A mirror of a table of changes, in a topic.
CREATE TABLE mirror (PRIMARY KEY (k) NOT ENFORCED) WITH ('connector' = 'upsert-kafka', 'topic' = 'mirror',
  'properties.bootstrap.servers' = 'broker:9092', 'key.format' = 'json', 'value.format' = 'json') LIKE plain (EXCLUDING OPTIONS);
INSERT INTO mirror SELECT ts, k, v FROM changes;
