-- What a job has lately done with its records, what reset and a rerun need to know of
-- its first start, and a status that holds no value from the data.

ALTER TABLE pgweir.jobs
    ADD COLUMN overdue bigint NOT NULL DEFAULT 0,
    ADD COLUMN trends jsonb NOT NULL DEFAULT '{}',
    ADD COLUMN warnings text[] NOT NULL DEFAULT '{}';
COMMENT ON COLUMN pgweir.jobs.overdue IS 'Those of the counted records that came after the watermark had closed their window.';
COMMENT ON COLUMN pgweir.jobs.trends IS 'The outcomes of each INSERT''s latest records and rows, and the runs of NULLs in source columns.';
COMMENT ON COLUMN pgweir.jobs.warnings IS 'What is wrong in those trends, in words.';

ALTER TABLE pgweir.sources
    ADD COLUMN brokers text[],
    ADD COLUMN startup text;
COMMENT ON COLUMN pgweir.sources.brokers IS 'Where the job last reached Kafka, for reset to ask; empty for a Postgres table, NULL if unknown.';
COMMENT ON COLUMN pgweir.sources.startup IS 'The scan.startup.mode of the job''s first start; NULL if unknown.';

ALTER TABLE pgweir.result_tables ADD COLUMN had_rows boolean NOT NULL DEFAULT false;
COMMENT ON COLUMN pgweir.result_tables.had_rows IS 'The table was seen to hold rows before the job first wrote it.';

-- The function db.WithoutValues does the same for the log. This one also meets
-- reasons from before schema version 8, which spell numbers and times without quotes.
CREATE FUNCTION pgweir.without_values(reason text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    -- When a constraint is violated, Postgres quotes only names.
    IF reason ~ '^(new row for|null value in|duplicate key|conflicting key|insert or update on|update or delete on|no partition of)([a-z -]|"[^"]*")*$' THEN
        RETURN reason;
    END IF;
    reason := regexp_replace(reason, '(invalid input (?:syntax|value) for [^:"]*: )".*', '\1"..."');
    reason := regexp_replace(reason, '"(?:[^"\\]|\\.)*(?:"(?:\.\.\.)?|\\?$)', '"..."', 'g');
    reason := regexp_replace(reason, '(field [^:]*: )(?!an Avro |a decimal of ).*( can''t be read as )', '\1"..."\2');
    IF reason ~ 'is out of range for|is not a valid|by zero|has more than 64 bits|max-clock-skew allows|no array has|a variance of' THEN
        -- Every number but a type's length, precision or scale.
        reason := regexp_replace(reason, '-?\m(?<!(?:DECIMAL|numeric|CHAR|TIMESTAMP|_LTZ)\((?:[0-9]+, ?)?)(?!64 bits)[0-9][[:alnum:].:+-]*', '"..."', 'g');
    END IF;
    RETURN reason;
END $$;
COMMENT ON FUNCTION pgweir.without_values IS 'The reason for a dead letter or a refused row, with "..." for each value from the data.';

CREATE OR REPLACE VIEW pgweir.status AS
SELECT j.name AS job, j.name, state,
       CASE state
           WHEN 'failed' THEN j.trouble
           WHEN 'stalled' THEN 'the last commit failed, and nothing is lost: ' || CASE
               WHEN i.read_only THEN 'Postgres is read-only, and the job goes on once it takes writes' ELSE j.trouble END
           WHEN 'stopped' THEN concat_ws('; ',
               CASE WHEN pg_is_in_recovery() THEN 'this server is a read-only standby, so ask the primary whether an instance is running'
                    ELSE 'no instance is running, and pgweir run resumes the job' END,
               'when it stopped, ' || j.awaiting, fruitless)
           WHEN 'waiting' THEN j.awaiting
           WHEN 'starting' THEN 'looking for the partitions to read'
           ELSE concat_ws('; ',
               CASE WHEN state = 'catching up' THEN 'catching up, with ' || concat_ws(' and ',
                   pgweir.spell(nullif(p.lag, 0), 'record'), pg_size_pretty(nullif(p.lag_bytes, 0)) || ' of WAL') || ' to go' END,
               CASE WHEN j.records = 0 AND state = 'catching up' THEN NULL
                    WHEN j.records = 0 THEN 'no record has come from ' || p.topics || ' yet' || CASE WHEN skips.any THEN
                        '; the job began after the earlier ones, where scan.startup.mode put it at its first start' ELSE '' END
                    WHEN fruitless IS NOT NULL THEN fruitless
                    WHEN s.stages = 0 THEN 'each record is written as it comes'
                    WHEN j.published + j.corrected = 0 AND NOT s.pending THEN
                        'records have been counted but gave no row: HAVING or a later WHERE removed them, or they are in pgweir.refused_rows'
                    ELSE s.waiting_for END)
       END AS waiting_for,
       j.warnings || array_remove(ARRAY[
           CASE WHEN j.watermark >= '1970-01-06' AND j.watermark < '1970-02-01' THEN
               'events fall in January 1970, as epoch seconds do when they are read as milliseconds; for seconds, use TO_TIMESTAMP_LTZ(x, 0)' END,
           CASE WHEN refused.n > 0 THEN pgweir.spell(refused.n, 'result row') || ' can''t be published; pgweir.refused_rows says why' END,
           (SELECT pgweir.spell(sum(last_offset - first_offset + 1)::bigint, 'offset') || ' went from Kafka unread; see pgweir.gaps'
            FROM pgweir.gaps WHERE job = j.name)
       ], NULL) || ARRAY(
           SELECT 'column ' || c || ' of ' || name || ' has been NULL in every record; do the messages have a field of that name?'
           FROM pgweir.sources, unnest(null_columns) AS c
           WHERE job = j.name AND EXISTS (SELECT FROM pgweir.offsets WHERE job = j.name AND source = name AND next_offset > first_offset)
             AND j.records > 0
           ORDER BY 1
       ) AS warnings,
       i.instances, p.lag, p.lag_bytes,
       CASE WHEN i.instances = 0 THEN 0 ELSE
           round((j.rate * exp(greatest(-50, least(0, extract(epoch FROM j.committed_at - clock_timestamp()) / 5))))::numeric, 1) END::float8 AS rate,
       j.watermark, j.time_zone, s.held_by, s.open_windows,
       j.records, j.counted, j.filtered, j.late, j.rejected, j.published, j.corrected, refused.n AS refused,
       rejection.reason AS commonest_rejection, size.state_rows, size.state_bytes, j.committed_at AS last_commit, j.overdue
FROM pgweir.jobs AS j
LEFT JOIN LATERAL (
    -- Reasons that differ only in a value or a position are of one kind.
    SELECT pgweir.without_values((array_agg(reason ORDER BY id DESC))[1]) AS reason
    FROM (SELECT id, reason FROM pgweir.dead_letters WHERE job = j.name ORDER BY id DESC LIMIT 500) AS newest
    GROUP BY regexp_replace(left(reason, 200), '"[^"]*"|''[^'']*''|\m[0-9]+', '', 'g') COLLATE "C"
    ORDER BY count(*) DESC, max(id) DESC LIMIT 1
) AS rejection ON true,
LATERAL (
    -- An instance that can't write its trouble down tells it by the name of a connection.
    SELECT count(DISTINCT split_part(application_name, ' ', 3))::integer AS instances,
           coalesce(bool_or(application_name ~ ' read-only$'), false) AS read_only
    FROM pg_stat_activity
    WHERE datname = current_database() AND starts_with(application_name, 'pgweir ' || j.uuid || ' ')
      AND application_name ~ ' [0-9]+( read-only)?$'
) AS i,
LATERAL (
    SELECT coalesce(sum(lag) FILTER (WHERE unit = 'records'), 0)::bigint AS lag,
           coalesce(sum(lag) FILTER (WHERE unit = 'bytes'), 0)::bigint AS lag_bytes, string_agg(DISTINCT topic, ', ') AS topics
    FROM pgweir.partitions WHERE job = j.name
) AS p,
LATERAL (
    SELECT count(*) > 0 AS any FROM pgweir.offsets JOIN pgweir.partitions USING (job, source, topic, partition)
    WHERE job = j.name AND first_offset > 0 AND unit = 'records'
) AS skips,
LATERAL (
    SELECT count(*) AS stages, coalesce(sum(open_windows), 0)::bigint AS open_windows, count(next_window_end) > 0 AS pending,
           (array_agg(waiting_for ORDER BY next_window_end, stage))[1] AS waiting_for,
           (array_agg(held_by ORDER BY held_by IS NULL, next_window_end, stage))[1] AS held_by
    FROM pgweir.stage_status WHERE job = j.name
) AS s,
LATERAL (SELECT count(*) AS n FROM (SELECT FROM pgweir.refused_rows WHERE job = j.name LIMIT 100000) AS few) AS refused,
LATERAL (
    SELECT CASE WHEN slices < 100000 THEN exact ELSE greatest(exact, estimate) END::bigint AS state_rows, bytes::bigint AS state_bytes
    FROM (
        SELECT count(*) AS slices, coalesce(sum(row_count + value_count), 0) AS exact
        FROM (SELECT row_count, value_count FROM pgweir.slices WHERE job = j.name LIMIT 100000) AS few
    ) AS counted, (
        SELECT coalesce(sum(greatest(reltuples, 0)::numeric) FILTER (WHERE relname !~ '_written$'), 0) AS estimate,
               coalesce(sum(pg_total_relation_size(oid)), 0) AS bytes
        FROM pg_class
        WHERE relnamespace = 'pgweir'::regnamespace AND relkind = 'r' AND relname ~ ('^' || j.prefix || '_[qr][0-9]+_[a-z]+[0-9]*$')
    ) AS tables
) AS size,
LATERAL (
    SELECT CASE WHEN i.read_only THEN 'stalled'
                WHEN starts_with(j.trouble, 'stopped: ') AND i.instances = 0 THEN 'failed'
                WHEN NOT starts_with(j.trouble, 'stopped: ') THEN 'stalled'
                WHEN i.instances = 0 THEN 'stopped'
                WHEN j.awaiting IS NOT NULL THEN 'waiting'
                WHEN p.topics IS NULL THEN 'starting'
                WHEN p.lag > 1000 OR p.lag_bytes > 1000000 THEN 'catching up'
                ELSE 'running' END AS state,
           CASE WHEN j.records > 0 AND j.counted = 0 THEN 'nothing has counted among ' || pgweir.spell(j.records, 'record') || ': ' || concat_ws(', ',
               nullif(j.filtered, 0) || ' filtered out by WHERE or a join', nullif(j.late, 0) || ' too late',
               nullif(j.rejected, 0) || ' rejected' || coalesce(' (' || rejection.reason || ')', '')) END AS fruitless
) AS verdict;
COMMENT ON COLUMN pgweir.status.warnings IS 'What looks like a mistake, such as an INSERT that rejects most records, or a column that is always NULL.';
COMMENT ON COLUMN pgweir.status.commonest_rejection IS 'The commonest kind of reason among the newest 500 dead letters, without the values that it quotes.';
COMMENT ON COLUMN pgweir.status.overdue IS 'Those of the counted records that came after the watermark had closed their window.';
