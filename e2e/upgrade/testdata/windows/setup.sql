CREATE VIEW batch.tumbled AS
SELECT window_start, k, count(*), sum(price), min(v), max(visitor), (array_agg(id ORDER BY ts))[1] AS first_id, (array_agg(id ORDER BY ts DESC))[1] AS last_id
FROM test.tumble GROUP BY window_start, k;

CREATE VIEW batch.hopped AS
SELECT window_start, k, count(*), sum(price), min(v), max(visitor), (array_agg(id ORDER BY ts))[1] AS first_id, (array_agg(id ORDER BY ts DESC))[1] AS last_id
FROM test.hop GROUP BY window_start, k;

CREATE VIEW batch.cumulated AS
SELECT window_end, k, count(*), sum(price), min(v), max(visitor), (array_agg(id ORDER BY ts))[1] AS first_id, (array_agg(id ORDER BY ts DESC))[1] AS last_id
FROM test.cumulate GROUP BY window_end, k;

CREATE VIEW batch.sessions AS
SELECT window_start, window_end, k, count(*), sum(price), min(v), max(visitor), (array_agg(id ORDER BY ts))[1] AS first_id, (array_agg(id ORDER BY ts DESC))[1] AS last_id
FROM test.session GROUP BY window_start, window_end, k;

CREATE VIEW batch.totals AS
SELECT k, count(*), sum(price), min(v), max(visitor), (array_agg(id ORDER BY ts))[1] AS first_id, (array_agg(id ORDER BY ts DESC))[1] AS last_id,
  sum(v) / count(v) AS mean, sum(v::float8 / 2) AS halves, round(var_pop(v), 3), count(*) FILTER (WHERE v > 5) AS large
FROM test.input GROUP BY k;
