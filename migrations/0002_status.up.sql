-- The views that say what a job is doing. They read no state table and bound every
-- scan, so they answer at once however large the job is, and they need no running
-- instance. pgweir status and the page show what these say.

ALTER TABLE pgweir.slices ADD COLUMN corrected boolean NOT NULL DEFAULT false;
COMMENT ON COLUMN pgweir.slices.corrected IS 'An event came for it after a window that holds it had been published.';

CREATE FUNCTION pgweir.readable(bytes bytea) RETURNS text LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN pg_catalog.convert_from(bytes, 'UTF8');
EXCEPTION WHEN data_exception THEN
    RETURN pg_catalog.encode(bytes, 'escape');
END $$;
COMMENT ON FUNCTION pgweir.readable IS 'Bytes as text. If they are not UTF-8 or hold a NUL, those outside ASCII become octal escapes.';

CREATE FUNCTION pgweir.spell(moment timestamp, beside timestamp) RETURNS text LANGUAGE sql STABLE
RETURN replace(to_char(moment, CASE WHEN moment::date = beside::date THEN '' ELSE 'YYYY-MM-DD ' END || 'HH24:MI:SS.MS'), '.000', '');
COMMENT ON FUNCTION pgweir.spell(timestamp, timestamp) IS 'A time for a sentence, without its date if the time beside it has the same.';

CREATE FUNCTION pgweir.spell(n bigint, noun text) RETURNS text LANGUAGE sql STABLE
RETURN to_char(n, 'FM9,999,999,999,999,999,990') || ' ' || noun || CASE WHEN n = 1 THEN '' ELSE 's' END;
COMMENT ON FUNCTION pgweir.spell(bigint, text) IS 'A count for a sentence, such as 1,200 records.';

CREATE VIEW pgweir.dead_letters_text AS
SELECT id, job, insert_name, topic, partition, record_offset, reason,
       pgweir.readable(key) AS key, pgweir.readable(payload) AS payload, record_time, set_aside_at
FROM pgweir.dead_letters;
COMMENT ON VIEW pgweir.dead_letters_text IS 'dead_letters with the key and payload as text.';

CREATE VIEW pgweir.late_events_text AS
SELECT id, job, insert_name, topic, partition, record_offset, reason,
       pgweir.readable(key) AS key, pgweir.readable(payload) AS payload, record_time, set_aside_at
FROM pgweir.late_events;
COMMENT ON VIEW pgweir.late_events_text IS 'late_events with the key and payload as text.';

DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('COMMENT ON COLUMN %s.%I IS %L', view, attname,
                      replace(col_description(attrelid, attnum), 'byte for byte', 'as text; in octal escapes if it is not UTF-8'))
        FROM unnest(ARRAY['pgweir.dead_letters_text', 'pgweir.late_events_text']) AS view, pg_attribute
        WHERE attrelid = 'pgweir.dead_letters'::regclass
          AND attname IN (SELECT attname FROM pg_attribute WHERE attrelid = view::regclass)
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;

CREATE VIEW pgweir.partitions AS
SELECT o.job, o.source, o.topic, o.partition,
       CASE WHEN j.definition -> 'identity' ? (o.source || ' reads the changes of table ' || o.topic) THEN 'bytes' ELSE 'records' END AS unit,
       greatest(o.end_offset - o.next_offset, 0) AS lag, o.watermark + s.watermark_delay AS event_time, o.watermark, o.idle, o.owner
FROM pgweir.offsets AS o
JOIN pgweir.jobs AS j ON j.name = o.job
JOIN pgweir.sources AS s ON (s.job, s.name) = (o.job, o.source);
COMMENT ON VIEW pgweir.partitions IS 'One row for each partition that a job reads: how far behind it is, and its time.';
COMMENT ON COLUMN pgweir.partitions.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.partitions.source IS 'The table in the job file that reads the partition.';
COMMENT ON COLUMN pgweir.partitions.topic IS 'The Kafka topic, or the Postgres table whose changes are read.';
COMMENT ON COLUMN pgweir.partitions.partition IS 'The partition''s number.';
COMMENT ON COLUMN pgweir.partitions.unit IS 'What lag counts: records, or for a Postgres table bytes of WAL.';
COMMENT ON COLUMN pgweir.partitions.lag IS 'What was left to read when an instance last looked.';
COMMENT ON COLUMN pgweir.partitions.event_time IS 'The highest event time so far; NULL before the first record.';
COMMENT ON COLUMN pgweir.partitions.watermark IS 'That time, less the delay.';
COMMENT ON COLUMN pgweir.partitions.idle IS 'Read to its end and silent, so it doesn''t hold the job''s watermark back.';
COMMENT ON COLUMN pgweir.partitions.owner IS 'The process that last read it, as host/pid/id.';

CREATE VIEW pgweir.stage_status AS
SELECT st.job, st.number AS stage, st.insert_name, st.kind, st.watermark,
       CASE WHEN st.kind = 'no window' OR coalesce(st.last_end <= t.closed, true) THEN 0
            WHEN st.kind = 'SESSION' THEN open.sessions ELSE open.windows END AS open_windows,
       next.window_start AS next_window_start, next.window_end AS next_window_end,
       CASE WHEN NOT holder.idle THEN holder.label END AS held_by,
       CASE WHEN st.kind = 'no window' THEN 'rows change at every commit that brings records for them'
            WHEN st.on_update THEN 'rows appear at once and change with every commit, without waiting for their window to close'
            WHEN next.window_end IS NULL THEN
                'every ' || CASE WHEN st.kind = 'SESSION' THEN 'session' ELSE 'window' END || ' so far is published; waiting for new records'
            WHEN st.processing_time THEN say.subject || ' closes when the clock passes ' || pgweir.spell(next.window_end, say.day)
            WHEN holder.idle AND strpos(j.definition ->> 'before', '"allowed lateness ') > 0 THEN
                say.subject || ' closes when a record passes ' || say.target
                || '; every partition is idle, and under pgweir.allowed-lateness the clock closes no window'
            WHEN holder.idle THEN
                say.subject || ' is published when a record or the clock passes ' || say.target || '; every partition is idle'
            ELSE say.subject || ' closes when ' || holder.label || ' passes ' || say.target || '; it '
                || coalesce('is at ' || pgweir.spell(holder.event_time, say.day), 'has had no record yet')
                || CASE WHEN holder.lag > 0 THEN ''
                        WHEN j.idle_timeout = '0' THEN ', and with table.exec.source.idle-timeout at 0 it is waited for however long it is silent'
                        WHEN holder.watermark IS NULL OR holder.highest >= next.window_end THEN
                            ', and is passed over after ' || extract(epoch FROM j.idle_timeout)::float8 || ' s of silence'
                        ELSE '' END
       END AS waiting_for,
       st.open_view
FROM pgweir.stages AS st
JOIN pgweir.jobs AS j ON j.name = st.job,
LATERAL (
    SELECT coalesce(st.watermark + interval '1 millisecond', '-infinity') AS closed, coalesce(st.published_to, '-infinity') AS published,
           greatest(CASE WHEN st.kind IN ('HOP', 'CUMULATE') THEN st.window_step ELSE st.window_size END,
                    CASE WHEN st.kind = 'SESSION' THEN interval '1 second' ELSE interval '1 millisecond' END) AS stride,
           -- Window ends are a whole number of strides from here.
           timestamp 'epoch' + st.window_offset + st.window_size AS origin
) AS t,
LATERAL (
    -- A slice is in the windows that end after its start and by its reach_end.
    SELECT coalesce((SELECT sum(ceil(extract(epoch FROM upper(run) - lower(run)) / extract(epoch FROM t.stride)))
                     FROM unnest(ends) AS run), 0)::bigint AS windows, coalesce(sessions, 0)::bigint AS sessions
    FROM (
        SELECT range_agg(tsrange(greatest(slice_start, t.closed), reach_end)) AS ends, sum(row_count) AS sessions
        FROM (
            SELECT * FROM pgweir.slices
            WHERE job = st.job AND stage = st.number AND st.kind <> 'no window'
              AND slice_start >= t.closed - greatest(st.window_size, t.stride) AND reach_end > t.closed
            ORDER BY slice_start LIMIT 10000
        ) AS few
    ) AS merged
    OFFSET 0
) AS open,
LATERAL (
    SELECT window_end,
           CASE st.kind WHEN 'SESSION' THEN NULL
                        WHEN 'CUMULATE' THEN date_bin(st.window_size, window_end - interval '1 millisecond', t.origin)
                        ELSE window_end - st.window_size END AS window_start
    FROM (
        SELECT CASE WHEN st.kind = 'no window' OR st.on_update OR st.last_end <= t.published THEN NULL
                    WHEN st.kind = 'SESSION' THEN st.last_end
                    ELSE (SELECT date_bin(t.stride, greatest(slice_start, t.published), t.origin) + t.stride FROM pgweir.slices
                          WHERE job = st.job AND stage = st.number AND slice_start >= t.published - st.window_size AND reach_end > t.published
                          ORDER BY slice_start LIMIT 1) END AS window_end
        OFFSET 0
    ) AS first
) AS next
LEFT JOIN LATERAL (
    SELECT *, CASE unit WHEN 'bytes' THEN 'table ' || topic ELSE 'partition ' || partition || ' of ' || topic END AS label,
           max(watermark) OVER () AS highest
    FROM pgweir.partitions AS p
    WHERE p.job = st.job AND p.source = ANY (st.sources) AND st.kind <> 'no window' AND NOT st.processing_time
    ORDER BY idle, watermark NULLS FIRST, topic, partition LIMIT 1
) AS holder ON true,
LATERAL (
    SELECT day,
           CASE WHEN st.kind = 'SESSION' THEN 'the newest session, which ends at ' || pgweir.spell(next.window_end, NULL) || ','
                ELSE 'window ' || regexp_replace(pgweir.spell(next.window_start, NULL) || '-' || pgweir.spell(next.window_end, day),
                                                 ':00(-.*):00$', '\1') END AS subject,
           pgweir.spell(next.window_end + (SELECT watermark_delay FROM pgweir.sources WHERE job = st.job AND name = holder.source), day) AS target
    FROM coalesce(next.window_start, next.window_end) AS day
    OFFSET 0
) AS say
-- A stage that works within the windows of another has nothing of its own to wait for.
WHERE st.kind <> 'Top-N' AND NOT (st.on_update AND st.kind = 'TUMBLE' AND st.window_size = '1 millisecond');
COMMENT ON VIEW pgweir.stage_status IS 'One row for each GROUP BY of a job: its next window, and what that waits for.';
COMMENT ON COLUMN pgweir.stage_status.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.stage_status.stage IS 'The stage''s number in the job''s plan.';
COMMENT ON COLUMN pgweir.stage_status.insert_name IS 'The INSERT that it belongs to.';
COMMENT ON COLUMN pgweir.stage_status.kind IS 'TUMBLE, HOP, CUMULATE, SESSION or no window.';
COMMENT ON COLUMN pgweir.stage_status.watermark IS 'A window is closed once this has reached its last millisecond.';
COMMENT ON COLUMN pgweir.stage_status.open_windows IS 'Windows with events that the watermark has not closed, in the next 10,000 slices. Sessions count up to one gap longer.';
COMMENT ON COLUMN pgweir.stage_status.next_window_start IS 'The start of the next window to be published; NULL for sessions.';
COMMENT ON COLUMN pgweir.stage_status.next_window_end IS 'Its end, or that of the newest session; NULL if nothing waits to be published.';
COMMENT ON COLUMN pgweir.stage_status.held_by IS 'The partition with the lowest watermark among those that are not idle.';
COMMENT ON COLUMN pgweir.stage_status.waiting_for IS 'When its next rows appear, in words.';
COMMENT ON COLUMN pgweir.stage_status.open_view IS 'The view in this schema with its open windows.';

CREATE VIEW pgweir.status AS
SELECT j.name AS job, j.name, state,
       CASE state
           WHEN 'failed' THEN j.trouble
           WHEN 'stalled' THEN 'the last commit failed, and nothing is lost: ' || j.trouble
           WHEN 'stopped' THEN concat_ws('; ', 'no instance is running, and pgweir run resumes the job',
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
       array_remove(ARRAY[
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
       rejection.reason AS commonest_rejection, size.state_rows, size.state_bytes, j.committed_at AS last_commit
FROM pgweir.jobs AS j
LEFT JOIN LATERAL (
    -- Reasons quote the value at fault, so they are grouped without it.
    SELECT (array_agg(reason ORDER BY id DESC))[1] AS reason
    FROM (SELECT id, reason FROM pgweir.dead_letters WHERE job = j.name ORDER BY id DESC LIMIT 500) AS newest
    GROUP BY regexp_replace(left(reason, 200), '"[^"]*"|''[^'']*''|\m[0-9]+', '', 'g') COLLATE "C"
    ORDER BY count(*) DESC, max(id) DESC LIMIT 1
) AS rejection ON true,
LATERAL (
    SELECT count(DISTINCT application_name)::integer AS instances FROM pg_stat_activity
    WHERE datname = current_database() AND starts_with(application_name, 'pgweir ' || j.uuid || ' ')
      AND application_name ~ ' [0-9]+$'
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
        WHERE relnamespace = 'pgweir'::regnamespace AND relname ~ ('^' || j.prefix || '_[qr][0-9]+_(state|written|distinct[0-9]+)$')
    ) AS tables
) AS size,
LATERAL (
    SELECT CASE WHEN starts_with(j.trouble, 'stopped: ') AND i.instances = 0 THEN 'failed'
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
COMMENT ON VIEW pgweir.status IS 'One row for each job, running or not: what it is doing, and what it waits for. Best read after \x.';
COMMENT ON COLUMN pgweir.status.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.status.name IS 'The same, as pgweir.jobs calls it.';
COMMENT ON COLUMN pgweir.status.state IS 'starting, waiting, catching up, running, stalled, stopped or failed.';
COMMENT ON COLUMN pgweir.status.waiting_for IS 'Why the next rows are not there yet, in words.';
COMMENT ON COLUMN pgweir.status.warnings IS 'What looks like a mistake, such as a column that is always NULL.';
COMMENT ON COLUMN pgweir.status.instances IS 'The processes that run the job now.';
COMMENT ON COLUMN pgweir.status.lag IS 'Kafka offsets that were left to read when an instance last looked.';
COMMENT ON COLUMN pgweir.status.lag_bytes IS 'The same for Postgres sources, in bytes of WAL.';
COMMENT ON COLUMN pgweir.status.rate IS 'Records a second, over about the last 5 seconds.';
COMMENT ON COLUMN pgweir.status.watermark IS 'The event time that all partitions have passed, less the delay.';
COMMENT ON COLUMN pgweir.status.time_zone IS 'The zone whose wall clock windows and watermarks are on.';
COMMENT ON COLUMN pgweir.status.held_by IS 'The partition that holds the watermark back.';
COMMENT ON COLUMN pgweir.status.open_windows IS 'Windows with events that the watermark has not closed; see stage_status.';
COMMENT ON COLUMN pgweir.status.records IS 'Records read.';
COMMENT ON COLUMN pgweir.status.counted IS 'Records that went into a window or a result row.';
COMMENT ON COLUMN pgweir.status.filtered IS 'Records that gave no row: removed by WHERE or a join, or tombstones.';
COMMENT ON COLUMN pgweir.status.late IS 'Records put in late_events.';
COMMENT ON COLUMN pgweir.status.rejected IS 'Records put in dead_letters and not replayed since.';
COMMENT ON COLUMN pgweir.status.published IS 'Result rows written, apart from corrections.';
COMMENT ON COLUMN pgweir.status.corrected IS 'Result rows written for a window that had been published before.';
COMMENT ON COLUMN pgweir.status.refused IS 'Rows in refused_rows, up to 100,000.';
COMMENT ON COLUMN pgweir.status.commonest_rejection IS 'The commonest kind of reason among the newest 500 dead letters, by its newest example.';
COMMENT ON COLUMN pgweir.status.state_rows IS 'Rows of state. Past 100,000 slices it is Postgres'' estimate.';
COMMENT ON COLUMN pgweir.status.state_bytes IS 'The size of the job''s own tables and their indexes.';
COMMENT ON COLUMN pgweir.status.last_commit IS 'The last commit that changed anything.';
