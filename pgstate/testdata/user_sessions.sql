CREATE TABLE "user_sessions" (
    "user_id" text,
    "session_start" timestamp,
    "session_end" timestamp,
    "clicks" bigint,
    "pages" bigint,
    "landing_page" text,
    PRIMARY KEY ("user_id", "session_start")
);

CREATE TABLE "pgweir"."user_sessions_q1_state" (
    "window_start" timestamp,
    "window_end" timestamp,
    "key_hash" bigint,
    "flushed" boolean,
    "user_id" text COLLATE "C",
    "row_count" bigint,
    "a2_count_distinct_page" bigint,
    "a3_first_value_page" text COLLATE "C",
    "a3_first_value_page_micros" bigint,
    "a3_first_value_page_partition" bigint,
    "a3_first_value_page_offset" bigint
) WITH (fillfactor = 100, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
ALTER TABLE "pgweir"."user_sessions_q1_state" REPLICA IDENTITY FULL;
CREATE INDEX ON "pgweir"."user_sessions_q1_state" ("key_hash", "window_end");
CREATE INDEX ON "pgweir"."user_sessions_q1_state" ("window_end");
COMMENT ON TABLE "pgweir"."user_sessions_q1_state" IS E'One row for each session and key, for stage 1 of job user_sessions.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."window_start" IS E'The session''s first event.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."window_end" IS E'The session''s last event, plus the gap.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."key_hash" IS E'A hash of the key, by which rows are found.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."flushed" IS E'The session is published although it has not closed.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."user_id" IS E'The group key user_id.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."row_count" IS E'How many rows the group holds.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."a2_count_distinct_page" IS E'The partial aggregate a2_count_distinct_page. The stage''s _open view combines these.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."a3_first_value_page" IS E'The partial aggregate a3_first_value_page. The stage''s _open view combines these.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."a3_first_value_page_micros" IS E'The partial aggregate a3_first_value_page_micros. The stage''s _open view combines these.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."a3_first_value_page_partition" IS E'The partial aggregate a3_first_value_page_partition. The stage''s _open view combines these.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."a3_first_value_page_offset" IS E'The partial aggregate a3_first_value_page_offset. The stage''s _open view combines these.';

CREATE TABLE "pgweir"."user_sessions_q1_distinct1" (
    "seen_at" timestamp,
    "key_hash" bigint,
    "user_id" text COLLATE "C",
    "value_1" text COLLATE "C"
) WITH (fillfactor = 100, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
ALTER TABLE "pgweir"."user_sessions_q1_distinct1" REPLICA IDENTITY FULL;
CREATE INDEX ON "pgweir"."user_sessions_q1_distinct1" ("key_hash", "seen_at");
COMMENT ON TABLE "pgweir"."user_sessions_q1_distinct1" IS E'The values of count_distinct_page, for stage 1 of job user_sessions.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_distinct1"."seen_at" IS E'A time within the session that has the value.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_distinct1"."key_hash" IS E'A hash of the key, by which rows are found.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_distinct1"."user_id" IS E'The group key user_id.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_distinct1"."value_1" IS E'A value of page.';

CREATE VIEW "pgweir"."user_sessions_q1_open" AS
SELECT s.window_start, s.window_end, s."user_id",
    sum(row_count)::bigint AS "count",
    (SELECT trunc(count(DISTINCT (v."value_1")) FILTER (WHERE true)::numeric) FROM "pgweir"."user_sessions_q1_distinct1" AS v WHERE v.key_hash = s.key_hash AND v.seen_at >= s.window_start AND v.seen_at < s.window_end AND v."user_id" IS NOT DISTINCT FROM s."user_id") AS "count_distinct_page",
    (array_agg(a3_first_value_page ORDER BY a3_first_value_page_micros ASC, a3_first_value_page_partition ASC, a3_first_value_page_offset ASC) FILTER (WHERE a3_first_value_page IS NOT NULL))[1] AS "first_value_page",
    sum(s.row_count)::bigint AS row_count
FROM "pgweir"."user_sessions_q1_state" AS s
WHERE s.window_end > (SELECT coalesce(watermark, '-infinity') + interval '1 millisecond' FROM pgweir.stages WHERE job = E'user_sessions' AND number = 1)
GROUP BY s.window_start, s.window_end, s.key_hash, s."user_id"
HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW "pgweir"."user_sessions_q1_open" IS E'The windows of INSERT INTO user_sessions that the watermark has not closed, with their aggregates so far.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open".window_start IS 'The window''s start.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open".window_end IS 'The window''s end.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open"."user_id" IS E'The group key user_id.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open"."count" IS 'The aggregate, over the events so far.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open"."count_distinct_page" IS 'The aggregate, over the events so far.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open"."first_value_page" IS 'The aggregate, over the events so far.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open".row_count IS 'How many rows the group holds so far.';
