CREATE VIEW test.minutes AS
SELECT window_start, k, count(*) AS n, sum(price) AS total FROM test.tumble GROUP BY window_start, k;

CREATE VIEW batch.busiest AS
SELECT date_bin('4 min', window_start, '2024-01-01'), k, max(n), sum(n) FROM test.minutes GROUP BY 1, 2;

CREATE VIEW batch.top_two AS
SELECT * FROM (
    SELECT window_start, row_number() OVER (PARTITION BY window_start ORDER BY total DESC) AS place, k, total FROM test.minutes
) AS ranked WHERE place <= 2;

CREATE VIEW batch.latest AS
SELECT DISTINCT ON (window_start, k) window_start, k, id FROM test.tumble ORDER BY window_start, k, ts DESC;

CREATE VIEW batch.histogram AS
SELECT n, count(*) FROM (SELECT count(*) AS n FROM test.input GROUP BY visitor, k) AS counts GROUP BY n;
