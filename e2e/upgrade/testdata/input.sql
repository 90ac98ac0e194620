-- The input of every scenario. Each v1.sql was recorded from it, so rounds 1 and 2 never change.
-- Round 1 covers ten minutes in order. Round 2 is late for those minutes. Of round 3, half is late
-- for them too, and half goes on from the last of them. No two events have the same time.
CREATE SCHEMA test;
CREATE SCHEMA batch;

-- A number below the limit, which looks random and is the same on every server.
CREATE FUNCTION test.draw(seed text, below integer) RETURNS integer LANGUAGE sql
RETURN ('x' || left(md5(seed), 7))::bit(28)::integer % below;

CREATE TABLE test.input AS
SELECT id, round, late,
       (ARRAY['a', 'b', 'ü'])[1 + test.draw('k' || id, 3)] AS k,
       nullif(test.draw('v' || id, 12), 0) AS v,
       (test.draw('price' || id, 10000) / 100.0 - 20)::numeric(10, 2) AS price,
       'user ' || test.draw('visitor' || id, 5) AS visitor,
       timestamp '2024-01-01' + id * interval '1 ms' + interval '1 s' * CASE
           WHEN late THEN test.draw('ts' || id, 590)
           WHEN round = 1 THEN (id - 1) * 25 / 2 + test.draw('ts' || id, 10)
           ELSE 585 + (id - 61) * 5
       END AS ts
FROM generate_series(1, 120) AS id,
LATERAL (SELECT CASE WHEN id <= 48 THEN 1 WHEN id <= 60 THEN 2 ELSE 3 END AS round) AS rounds,
LATERAL (SELECT round = 2 OR round = 3 AND id % 4 < 2 AS late) AS lateness;

-- What goes to Kafka, in the partition id % 2. A scenario can replace it.
CREATE VIEW test.messages AS
SELECT id, round, id::text AS key, (to_jsonb(input) - 'round')::text AS value FROM test.input;

-- What happens to the user's tables in a round. A scenario can replace it.
CREATE PROCEDURE test.change_tables(this_round integer) LANGUAGE sql AS '';

-- The input as changes to a table. After round 1, some events update or delete a row of that round.
CREATE VIEW test.changes AS
SELECT id, round, op, CASE op WHEN 'c' THEN id ELSE id - 48 END AS row_id, k, v, price, ts
FROM test.input,
LATERAL (SELECT CASE WHEN id NOT BETWEEN 49 AND 96 THEN 'c' ELSE (ARRAY['c', 'u', 'd'])[1 + id % 3] END AS op) AS ops;

-- That table's rows after all the changes.
CREATE VIEW test.final_rows AS
SELECT row_id AS id, k, v, price, ts
FROM (SELECT DISTINCT ON (row_id) * FROM test.changes ORDER BY row_id, id DESC) AS last_changes
WHERE op <> 'd';

-- Each event with each window that holds it.
CREATE VIEW test.tumble AS
SELECT *, date_trunc('minute', ts) AS window_start FROM test.input;

CREATE VIEW test.hop AS
SELECT input.*, date_trunc('minute', ts) - back * interval '1 min' AS window_start
FROM test.input, generate_series(0, 2) AS back;

CREATE VIEW test.cumulate AS
SELECT input.*, window_end
FROM test.input,
generate_series(date_trunc('minute', ts) + interval '1 min', date_bin('4 min', ts, '2024-01-01') + interval '4 min', '1 min') AS window_end;

CREATE VIEW test.session AS
WITH gaps AS (
    SELECT *, ts - lag(ts) OVER (PARTITION BY k ORDER BY ts) > '30 s' AS opens FROM test.input
), numbered AS (
    SELECT *, count(*) FILTER (WHERE opens) OVER (PARTITION BY k ORDER BY ts) AS number FROM gaps
)
SELECT *, min(ts) OVER session AS window_start, max(ts) OVER session + interval '30 s' AS window_end
FROM numbered WINDOW session AS (PARTITION BY k, number);

-- A v1.sql fills this with the messages for Kafka sinks that the job wrote to the log.
CREATE TABLE test.outbox (number integer, prefix text, content bytea);

-- For dump.sql.
CREATE FUNCTION test.rows_of(query text) RETURNS SETOF text LANGUAGE plpgsql AS 'BEGIN RETURN QUERY EXECUTE query; END';
