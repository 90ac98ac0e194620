-- A stage is any operator. A job's own tables are upgraded when it next starts, by the
-- version in its definition.
ALTER TABLE pgweir.stages
    ALTER COLUMN open_view DROP NOT NULL,
    ADD COLUMN inherits boolean NOT NULL DEFAULT false,
    ADD COLUMN final boolean NOT NULL DEFAULT false;
UPDATE pgweir.stages SET inherits = kind = 'Top-N' OR on_update AND kind = 'TUMBLE' AND window_size = '1 millisecond';
COMMENT ON TABLE pgweir.stages IS 'One row for each operator of a job, such as a GROUP BY or a Top-N.';
COMMENT ON COLUMN pgweir.stages.kind IS 'What the operator is, such as TUMBLE, SESSION, no window, Top-N or kept rows.';
COMMENT ON COLUMN pgweir.stages.open_view IS 'The view in this schema with its open windows; NULL if it aggregates nothing.';
COMMENT ON COLUMN pgweir.stages.inherits IS 'It works within the windows of other stages, and has nothing of its own to wait for.';
COMMENT ON COLUMN pgweir.stages.final IS 'Its rows reach a topic that can''t take one back, so each window is published once.';

CREATE OR REPLACE VIEW pgweir.stage_status AS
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
WHERE NOT st.inherits;
