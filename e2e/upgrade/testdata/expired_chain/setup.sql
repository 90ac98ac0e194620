-- After round 1 the windows before 00:09 are closed, and the second stage's state for them is deleted.
CREATE VIEW batch.expired_minutes AS
SELECT window_start, count(*) FROM test.tumble WHERE round = 1 AND ts < '2024-01-01 00:09' GROUP BY 1;
