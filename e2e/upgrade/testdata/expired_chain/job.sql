-- The FILTER needs the window's end, so the first stage has no windows of its own, and keeps its state for good.
CREATE VIEW hops AS
SELECT window_time AS hop_time, COUNT(*) FILTER (WHERE ts >= window_end - INTERVAL '30' SECOND) AS n
FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '30' SECOND, INTERVAL '1' MINUTE) GROUP BY window_start, window_end, window_time;

CREATE TABLE minutes (window_start TIMESTAMP(3), n BIGINT)
WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://postgres/postgres', 'table-name' = 'minutes');
INSERT INTO minutes
SELECT window_start, SUM(n) FROM TUMBLE(TABLE hops, DESCRIPTOR(hop_time), INTERVAL '1' MINUTE) GROUP BY window_start, window_end;
