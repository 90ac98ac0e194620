-- After round 1 the windows before 00:09 are closed, and their state is deleted.
CREATE VIEW batch.minutes AS
SELECT window_start, k, count(*), sum(price) FROM test.tumble WHERE round = 1 OR ts >= '2024-01-01 00:09' GROUP BY 1, 2;

CREATE VIEW batch.late_ids AS
SELECT id FROM test.input WHERE round > 1 AND ts < '2024-01-01 00:09';

CREATE FUNCTION test.late_ids() RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT convert_from(payload, 'UTF8')::jsonb ->> 'id' FROM pgweir.late_events;
END $$;
CREATE VIEW late_ids AS SELECT * FROM test.late_ids();
