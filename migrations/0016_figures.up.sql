-- Figures for each INSERT and operator, the rows that wait for Kafka, and a status that tells
-- a failing or locked job from a healthy one. The views go by an operator's windows, not its kind.

ALTER TABLE pgweir.jobs ADD COLUMN totals jsonb NOT NULL DEFAULT '{}';
COMMENT ON COLUMN pgweir.jobs.totals IS 'The counts of each source, operator and INSERT. The views operators and inserts show them.';

ALTER TABLE pgweir.stages ADD COLUMN window_kind text NOT NULL DEFAULT 'no window';
UPDATE pgweir.stages SET window_kind = CASE WHEN kind IN ('HOP', 'CUMULATE', 'SESSION') THEN kind ELSE 'TUMBLE' END WHERE window_size > '0';
COMMENT ON COLUMN pgweir.stages.window_kind IS 'TUMBLE, HOP, CUMULATE, SESSION or no window.';

ALTER TABLE pgweir.slices
    ADD COLUMN corrected_by xid,
    ADD COLUMN corrected_to timestamp;
COMMENT ON COLUMN pgweir.slices.corrected_by IS 'The transaction that first corrected it.';
COMMENT ON COLUMN pgweir.slices.corrected_to IS 'The windows that end by this time had been published before that transaction.';

CREATE TABLE pgweir.outbox (
    job_uuid  uuid NOT NULL,
    position  pg_lsn NOT NULL,
    topic     text NOT NULL,
    row_count integer NOT NULL,
    PRIMARY KEY (job_uuid, position)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500);
COMMENT ON TABLE pgweir.outbox IS 'One row for each message that a commit has left in Postgres'' log for a Kafka sink. It is deleted once it is sent.';
COMMENT ON COLUMN pgweir.outbox.job_uuid IS 'The job''s uuid.';
COMMENT ON COLUMN pgweir.outbox.position IS 'The message''s place in the log.';
COMMENT ON COLUMN pgweir.outbox.topic IS 'The topic that it is for.';
COMMENT ON COLUMN pgweir.outbox.row_count IS 'How many records it holds.';

CREATE VIEW pgweir.unsent AS
SELECT job, topic, position, row_count
FROM pgweir.replication_slots JOIN pgweir.outbox USING (job_uuid)
WHERE purpose = 'Kafka sinks' AND position > coalesce(sent_until, '0/0');
COMMENT ON VIEW pgweir.unsent IS 'One row for each message of a Kafka sink that is committed in Postgres and not yet in Kafka.';
COMMENT ON COLUMN pgweir.unsent.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.unsent.topic IS 'The topic that it is for.';
COMMENT ON COLUMN pgweir.unsent.position IS 'The message''s place in Postgres'' log.';
COMMENT ON COLUMN pgweir.unsent.row_count IS 'How many records it holds.';

CREATE VIEW pgweir.inserts AS
SELECT j.name AS job, each.key AS insert_name, c.counted + c.filtered + c.late + c.rejected AS records, c.*
FROM pgweir.jobs AS j, jsonb_each(j.totals -> 'inserts') AS each,
     jsonb_to_record(each.value) AS c (counted bigint, filtered bigint, late bigint, rejected bigint, published bigint, corrected bigint);
COMMENT ON VIEW pgweir.inserts IS 'One row for each INSERT of a job that has had a record: what became of its records, and the rows that it wrote.';
COMMENT ON COLUMN pgweir.inserts.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.inserts.insert_name IS 'Its result table, with #2 and so on if several write that table.';
COMMENT ON COLUMN pgweir.inserts.records IS 'Records that it has read. Each has one of the next four outcomes.';
COMMENT ON COLUMN pgweir.inserts.counted IS 'Records that went into a window or a result row.';
COMMENT ON COLUMN pgweir.inserts.filtered IS 'Records that gave no row: removed by WHERE or a join, or tombstones.';
COMMENT ON COLUMN pgweir.inserts.late IS 'Records put in late_events.';
COMMENT ON COLUMN pgweir.inserts.rejected IS 'Records put in dead_letters and not replayed since.';
COMMENT ON COLUMN pgweir.inserts.published IS 'Result rows written, apart from corrections.';
COMMENT ON COLUMN pgweir.inserts.corrected IS 'Result rows that replaced an earlier one.';

CREATE OR REPLACE VIEW pgweir.stage_status AS
SELECT st.job, st.number AS stage, st.insert_name, st.kind, st.watermark,
       CASE WHEN NOT shape.windowed OR coalesce(st.last_end <= t.closed, true) THEN 0
            WHEN st.window_kind = 'SESSION' THEN open.sessions ELSE open.windows END AS open_windows,
       next.window_start AS next_window_start, next.window_end AS next_window_end,
       CASE WHEN NOT holder.idle THEN holder.label END AS held_by,
       CASE WHEN NOT shape.windowed AND st.on_update THEN 'rows change at every commit that brings records for them'
            WHEN NOT shape.windowed AND st.processing_time THEN 'a row appears once the clock has passed its time'
            WHEN NOT shape.windowed THEN 'a row appears once the watermark has passed its time; '
                || CASE WHEN holder.idle THEN 'every partition is idle'
                        ELSE coalesce(holder.label || ' holds it at ' || pgweir.spell(holder.watermark, NULL),
                                      holder.label || ' has had no record yet', 'no partition has been read yet') END
            WHEN st.on_update THEN 'rows appear at once and change with every commit, without waiting for their window to close'
            WHEN next.window_end IS NULL THEN
                'every ' || CASE WHEN st.window_kind = 'SESSION' THEN 'session' ELSE 'window' END || ' so far is published; waiting for new records'
            WHEN st.processing_time THEN say.subject || ' closes when the clock passes ' || pgweir.spell(next.window_end, say.day)
            WHEN holder.idle AND st.final THEN
                say.subject || ' closes when a record passes ' || say.target
                || '; every partition is idle, and the clock closes no window for a topic that can''t take a row back'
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
    -- A window of one millisecond stands for each row's own time.
    SELECT st.window_kind = 'SESSION' OR st.window_size > '1 millisecond' AS windowed
) AS shape,
LATERAL (
    SELECT coalesce(st.watermark + interval '1 millisecond', '-infinity') AS closed, coalesce(st.published_to, '-infinity') AS published,
           greatest(CASE WHEN st.window_kind IN ('HOP', 'CUMULATE') THEN st.window_step ELSE st.window_size END,
                    CASE WHEN st.window_kind = 'SESSION' THEN interval '1 second' ELSE interval '1 millisecond' END) AS stride,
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
            WHERE job = st.job AND stage = st.number AND shape.windowed
              AND slice_start >= t.closed - greatest(st.window_size, t.stride) AND reach_end > t.closed
            ORDER BY slice_start LIMIT 10000
        ) AS few
    ) AS merged
    OFFSET 0
) AS open,
LATERAL (
    SELECT window_end,
           CASE st.window_kind WHEN 'SESSION' THEN NULL
                        WHEN 'CUMULATE' THEN date_bin(st.window_size, window_end - interval '1 millisecond', t.origin)
                        ELSE window_end - st.window_size END AS window_start
    FROM (
        SELECT CASE WHEN NOT shape.windowed OR st.on_update OR st.last_end <= t.published THEN NULL
                    WHEN st.window_kind = 'SESSION' THEN st.last_end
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
    WHERE p.job = st.job AND p.source = ANY (st.sources) AND (shape.windowed OR NOT st.on_update) AND NOT st.processing_time
    ORDER BY idle, watermark NULLS FIRST, topic, partition LIMIT 1
) AS holder ON true,
LATERAL (
    SELECT day,
           CASE WHEN st.window_kind = 'SESSION' THEN 'the newest session, which ends at ' || pgweir.spell(next.window_end, NULL) || ','
                ELSE 'window ' || regexp_replace(pgweir.spell(next.window_start, NULL) || '-' || pgweir.spell(next.window_end, day),
                                                 ':00(-.*):00$', '\1') END AS subject,
           pgweir.spell(next.window_end + (SELECT watermark_delay FROM pgweir.sources WHERE job = st.job AND name = holder.source), day) AS target
    FROM coalesce(next.window_start, next.window_end) AS day
    OFFSET 0
) AS say
-- A stage that works within the windows of another has nothing of its own to wait for.
WHERE NOT st.inherits;
COMMENT ON VIEW pgweir.stage_status IS 'One row for each operator of a job that has a time of its own: its next rows, and what they wait for.';
COMMENT ON COLUMN pgweir.stage_status.kind IS 'What the operator is, such as TUMBLE, SESSION or no window.';

CREATE VIEW pgweir.operators AS
SELECT st.job, st.number AS stage, st.insert_name, st.kind,
       coalesce((j.totals -> 'stages' -> st.number::text ->> 'in')::bigint, 0) AS rows_in,
       coalesce((j.totals -> 'stages' -> st.number::text ->> 'out')::bigint, 0) AS rows_out,
       CASE WHEN indexed.slices = 0 THEN tables.estimate
            WHEN indexed.slices < 100000 THEN indexed.exact
            ELSE greatest(indexed.exact, tables.estimate) END::bigint AS state_rows,
       tables.bytes::bigint AS state_bytes, st.watermark,
       coalesce((SELECT waiting_for FROM pgweir.stage_status WHERE job = st.job AND stage = st.number),
                'works on its input as it comes') AS waiting_for
FROM pgweir.stages AS st
JOIN pgweir.jobs AS j ON j.name = st.job,
LATERAL (
    SELECT count(*) AS slices, coalesce(sum(row_count + value_count), 0) AS exact
    FROM (SELECT row_count, value_count FROM pgweir.slices WHERE job = st.job AND stage = st.number LIMIT 100000) AS few
) AS indexed,
LATERAL (
    SELECT coalesce(sum(pg_stat_get_live_tuples(oid)), 0) AS estimate, coalesce(sum(pg_total_relation_size(oid)), 0) AS bytes
    FROM pg_class
    -- Names that begin with this one's prefix lie between these two, so the index finds them.
    WHERE relnamespace = 'pgweir'::regnamespace AND relkind = 'r'
      AND relname > (j.prefix || '_q' || st.number || '_')::name AND relname < (j.prefix || '_q' || st.number || '`')::name
) AS tables;
COMMENT ON VIEW pgweir.operators IS 'One row for each operator of a job: its rows in and out, its state, and what it waits for.';
COMMENT ON COLUMN pgweir.operators.job IS 'The job''s name.';
COMMENT ON COLUMN pgweir.operators.stage IS 'The stage''s number in the job''s plan.';
COMMENT ON COLUMN pgweir.operators.insert_name IS 'The INSERT that it belongs to.';
COMMENT ON COLUMN pgweir.operators.kind IS 'What the operator is, such as TUMBLE, SESSION or Top-N.';
COMMENT ON COLUMN pgweir.operators.rows_in IS 'Rows that it has been given, with those that were taken back.';
COMMENT ON COLUMN pgweir.operators.rows_out IS 'Rows that it has emitted, with corrections.';
COMMENT ON COLUMN pgweir.operators.state_rows IS 'Rows of state. It is Postgres'' estimate for an operator that has no slices, or more than 100,000.';
COMMENT ON COLUMN pgweir.operators.state_bytes IS 'The size of its tables and their indexes.';
COMMENT ON COLUMN pgweir.operators.watermark IS 'The event time that its input has passed.';
COMMENT ON COLUMN pgweir.operators.waiting_for IS 'When its next rows appear, in words.';

CREATE OR REPLACE VIEW pgweir.status AS
SELECT j.name AS job, j.name, state,
       CASE state
           WHEN 'failed' THEN j.trouble
           WHEN 'stalled' THEN coalesce(blocked.sentence, 'the last commit failed, and nothing is lost: ' || CASE
               WHEN i.read_only THEN 'Postgres is read-only, and the job goes on once it takes writes'
               WHEN NOT starts_with(j.trouble, 'stopped: ') THEN j.trouble END,
               'nothing is lost, but no instance has spoken to Postgres for 15 seconds')
           WHEN 'stopped' THEN concat_ws('; ',
               CASE WHEN pg_is_in_recovery() THEN 'this server is a read-only standby, so ask the primary whether an instance is running'
                    ELSE 'no instance is running, and pgweir run resumes the job' END,
               'when it stopped, ' || j.awaiting, fruitless)
           WHEN 'waiting' THEN j.awaiting
           WHEN 'starting' THEN 'looking for the partitions to read'
           ELSE concat_ws('; ',
               CASE WHEN p.behind THEN 'catching up, with ' || concat_ws(' and ',
                   pgweir.spell(nullif(p.lag, 0), 'record'), pg_size_pretty(nullif(p.lag_bytes, 0)) || ' of WAL') || ' to go' END,
               CASE WHEN j.records = 0 AND p.behind THEN NULL
                    WHEN j.records = 0 THEN 'no record has come from ' || p.topics || ' yet' || CASE WHEN skips.any THEN
                        '; the job began after the earlier ones, where scan.startup.mode put it at its first start' ELSE '' END
                    WHEN fruitless IS NOT NULL THEN fruitless
                    WHEN s.stages = 0 THEN 'each record is written as it comes'
                    WHEN j.published + j.corrected = 0 AND refused.n > 0 THEN 'every result row so far has been refused'
                    WHEN j.published + j.corrected = 0 AND NOT s.pending THEN
                        'records have been counted but gave no row: HAVING or a later WHERE removed them, or a join has found no partner'
                    ELSE s.waiting_for END)
       END AS waiting_for,
       array_remove(ARRAY[
           CASE WHEN j.watermark >= '1970-01-06' AND j.watermark < '1970-02-01' THEN
               'events fall in January 1970, as epoch seconds do when they are read as milliseconds; for seconds, use TO_TIMESTAMP_LTZ(x, 0)' END
       ], NULL) || j.warnings || array_remove(ARRAY[
           CASE WHEN refused.n > 0 THEN pgweir.spell(refused.n, 'result row') || ' can''t be published; pgweir.refused_rows says why' END,
           (SELECT pgweir.spell(sum(last_offset - first_offset + 1)::bigint, 'offset') || ' went from Kafka unread; see pgweir.gaps'
            FROM pgweir.gaps WHERE job = j.name)
       ], NULL) AS warnings,
       i.instances, p.lag, p.lag_bytes,
       CASE WHEN i.instances = 0 THEN 0 ELSE
           round((j.rate * exp(greatest(-50, least(0, extract(epoch FROM j.committed_at - clock_timestamp()) / 5))))::numeric, 1) END::float8 AS rate,
       j.watermark, j.time_zone, s.held_by, s.open_windows,
       j.records, j.counted, j.filtered, j.late, j.rejected, j.published, j.corrected, refused.n AS refused,
       rejection.reason AS commonest_rejection, size.state_rows, size.state_bytes, j.committed_at AS last_commit, j.overdue,
       unsent.n AS unsent, blocked.table_name AS locked_table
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
           coalesce(bool_or(application_name ~ ' read-only$'), false) AS read_only,
           -- Even an idle instance looks at its job every second. Another role sees NULL here.
           bool_and(starts_with(state, 'idle') AND state_change < now() - interval '15 seconds') AS silent,
           -- Another role can't see what a session waits for.
           array_agg(pid) FILTER (WHERE wait_event_type = 'Lock' OR backend_type IS NULL) AS maybe_blocked
    FROM pg_stat_activity
    WHERE datname = current_database() AND starts_with(application_name, 'pgweir ' || j.uuid || ' ')
      AND application_name ~ ' [0-9]+( read-only)?$'
) AS i
LEFT JOIN LATERAL (
    -- A wait for the job's own lock is a wait for another instance's commit, and no trouble.
    SELECT relname::text COLLATE "default" AS table_name,
           'nothing is lost, but the commit is waiting for a lock on ' || coalesce('table ' || relname::text COLLATE "default", 'a row')
           || coalesce(', which process ' || (pg_blocking_pids(pid))[1] || ' holds', '') AS sentence
    FROM pg_locks LEFT JOIN pg_class ON pg_class.oid = relation
    WHERE i.maybe_blocked IS NOT NULL AND pid = ANY (i.maybe_blocked) AND NOT granted AND locktype <> 'advisory'
      AND waitstart < clock_timestamp() - interval '2 seconds'
    LIMIT 1
) AS blocked ON true,
LATERAL (
    SELECT coalesce(sum(lag) FILTER (WHERE unit = 'records'), 0)::bigint AS lag,
           coalesce(sum(lag) FILTER (WHERE unit = 'bytes'), 0)::bigint AS lag_bytes, string_agg(DISTINCT topic, ', ') AS topics,
           coalesce(sum(lag) FILTER (WHERE unit = 'records') > 1000 OR sum(lag) FILTER (WHERE unit = 'bytes') > 1000000, false) AS behind
    FROM pgweir.partitions WHERE job = j.name
) AS p,
LATERAL (
    SELECT count(*) > 0 AS any FROM pgweir.offsets JOIN pgweir.partitions USING (job, source, topic, partition)
    WHERE job = j.name AND first_offset > 0 AND unit = 'records'
) AS skips,
LATERAL (
    SELECT count(*) AS stages, coalesce(sum(open_windows), 0)::bigint AS open_windows,
           count(next_window_end) > 0 OR bool_or(starts_with(waiting_for, 'a row appears')) AS pending,
           (array_agg(waiting_for ORDER BY next_window_end, held_by IS NULL, stage))[1] AS waiting_for,
           (array_agg(held_by ORDER BY held_by IS NULL, next_window_end, stage))[1] AS held_by
    FROM pgweir.stage_status WHERE job = j.name
) AS s,
LATERAL (SELECT count(*) AS n FROM (SELECT FROM pgweir.refused_rows WHERE job = j.name LIMIT 100000) AS few) AS refused,
LATERAL (SELECT coalesce(sum(row_count), 0)::bigint AS n FROM (SELECT row_count FROM pgweir.unsent WHERE job = j.name LIMIT 100000) AS few) AS unsent,
LATERAL (
    SELECT (SELECT coalesce(sum(state_rows), 0) FROM pgweir.operators WHERE job = j.name)::bigint AS state_rows,
           coalesce(sum(pg_total_relation_size(oid)), 0)::bigint AS state_bytes
    FROM pg_class
    WHERE relnamespace = 'pgweir'::regnamespace AND relkind = 'r' AND relname ~ ('^' || j.prefix || '_[qr][0-9]+_[a-z_]+[0-9]*$')
) AS size,
LATERAL (
    SELECT CASE WHEN i.read_only OR blocked.sentence IS NOT NULL THEN 'stalled'
                WHEN starts_with(j.trouble, 'stopped: ') AND i.instances = 0 THEN 'failed'
                WHEN NOT starts_with(j.trouble, 'stopped: ') THEN 'stalled'
                WHEN i.instances = 0 THEN 'stopped'
                WHEN j.awaiting IS NOT NULL THEN 'waiting'
                WHEN p.topics IS NULL THEN 'starting'
                WHEN i.silent THEN 'stalled'
                WHEN j.trends @? '$.*.*.failing' OR j.rejected > 0 AND j.counted + j.filtered = 0
                     OR refused.n > 0 AND j.published + j.corrected = 0 THEN 'failing'
                WHEN p.behind THEN 'catching up'
                ELSE 'running' END AS state,
           CASE WHEN j.records > 0 AND j.counted = 0 THEN 'nothing has counted among ' || pgweir.spell(j.records, 'record') || ': ' || concat_ws(', ',
               nullif(j.filtered, 0) || ' filtered out by WHERE or a join', nullif(j.late, 0) || ' too late',
               nullif(j.rejected, 0) || ' rejected' || coalesce(' (' || rejection.reason || ')', '')) END AS fruitless
) AS verdict;
COMMENT ON COLUMN pgweir.status.state IS 'starting, waiting, catching up, running, failing, stalled, stopped or failed.';
COMMENT ON COLUMN pgweir.status.counted IS 'Records that went into a window or a result row, once for each INSERT; see inserts.';
COMMENT ON COLUMN pgweir.status.state_rows IS 'Rows of state; see operators.';
COMMENT ON COLUMN pgweir.status.unsent IS 'Records for Kafka sinks that are committed in Postgres and not yet in Kafka.';
COMMENT ON COLUMN pgweir.status.locked_table IS 'The table whose lock a commit has been waiting for, for over 2 seconds.';
