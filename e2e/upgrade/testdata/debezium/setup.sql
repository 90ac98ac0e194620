CREATE OR REPLACE VIEW test.messages AS
SELECT id, round, jsonb_build_object('id', row_id)::text AS key,
       jsonb_build_object('op', op, 'before', lag(image) OVER (PARTITION BY row_id ORDER BY id), 'after', CASE WHEN op <> 'd' THEN image END)::text AS value
FROM test.changes, jsonb_build_object('id', row_id, 'k', k, 'v', v, 'price', price, 'ts', ts) AS image;

CREATE VIEW batch.minutes AS
SELECT date_trunc('minute', ts), k, count(*), sum(price) FROM test.final_rows GROUP BY 1, 2;

CREATE VIEW batch.totals AS
SELECT k, count(*), sum(price), sum(v) / count(v) AS mean, count(DISTINCT v) AS kinds FROM test.final_rows GROUP BY k;

CREATE VIEW batch.mirror AS
SELECT id, k, price FROM test.final_rows;
