CREATE TABLE names (k text PRIMARY KEY, name text);
CREATE OR REPLACE PROCEDURE test.change_tables(this_round integer) LANGUAGE sql AS $$
    INSERT INTO names SELECT * FROM (VALUES ('a', 'first'), ('ü', 'last')) AS known WHERE this_round = 1
$$;

CREATE VIEW batch.keyless AS
SELECT window_start, v / 4 AS v, count(*) FROM test.tumble GROUP BY 1, 2;

CREATE VIEW batch.every_key AS
SELECT v > 5 AS b, v / 6 - 1 AS i, v / 6 - 0.25 AS d, (v / 6)::float8 / 2 AS f, k, convert_to(k, 'UTF8'), ts::date, date_trunc('hour', ts), count(*)
FROM test.input GROUP BY 1, 2, 3, 4, 5, 6, 7, 8;

CREATE VIEW batch.newest_lone AS
SELECT k, visitor, max(window_start)
FROM (SELECT k, visitor, window_start FROM test.tumble WHERE ts < '2024-01-01 00:09' GROUP BY 1, 2, 3 HAVING count(*) = 1) AS lone
GROUP BY k, visitor;

CREATE VIEW batch.copies AS
SELECT id, k, price FROM test.input;

CREATE VIEW batch.keyed_copies AS
SELECT id % 70 AS slot, max(id) FROM test.input GROUP BY 1;

CREATE VIEW batch.named AS
SELECT window_start, name, count(*) FROM test.tumble JOIN names USING (k) GROUP BY 1, 2;
