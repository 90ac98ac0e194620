CREATE VIEW batch.tumbled AS
SELECT window_start, k, count(DISTINCT visitor), sum(DISTINCT v)
FROM test.tumble GROUP BY window_start, k;

CREATE VIEW batch.hopped AS
SELECT window_start, k, count(DISTINCT visitor), sum(DISTINCT v)
FROM test.hop GROUP BY window_start, k;

CREATE VIEW batch.cumulated AS
SELECT window_end, k, count(DISTINCT visitor), sum(DISTINCT v)
FROM test.cumulate GROUP BY window_end, k;

CREATE VIEW batch.sessions AS
SELECT window_start, window_end, k, count(DISTINCT visitor), sum(DISTINCT v)
FROM test.session GROUP BY window_start, window_end, k;

CREATE VIEW batch.totals AS
SELECT k, count(DISTINCT visitor), sum(DISTINCT v)
FROM test.input GROUP BY k;
