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
    "pgweir_session" bigint,
    "pgweir_groups" bigint,
    "pgweir_values" bigint,
    "pgweir_one_origin" boolean
) WITH (fillfactor = 100, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
ALTER TABLE "pgweir"."user_sessions_q1_state" REPLICA IDENTITY FULL;
CREATE INDEX ON "pgweir"."user_sessions_q1_state" ("key_hash", "window_end");
CREATE INDEX ON "pgweir"."user_sessions_q1_state" ("window_end");
COMMENT ON TABLE "pgweir"."user_sessions_q1_state" IS E'One row for each session, for stage 1 of job user_sessions.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."window_start" IS E'The session''s first event.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."window_end" IS E'The session''s last event, plus the gap.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."key_hash" IS E'A hash of the key, by which rows are found.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."flushed" IS E'The session is published although it has not closed.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."user_id" IS E'The group key user_id.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."pgweir_session" IS E'The session''s number.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."pgweir_groups" IS E'How many groups the session has.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."pgweir_values" IS E'How many values are kept for those groups.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_state"."pgweir_one_origin" IS E'The session''s rows are published under its key_hash, and not each under a hash of its own.';

CREATE TABLE "pgweir"."user_sessions_q1_counter" (
    "pgweir_row" bigint,
    "pgweir_session" bigint
) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
ALTER TABLE "pgweir"."user_sessions_q1_counter" REPLICA IDENTITY FULL;
CREATE INDEX ON "pgweir"."user_sessions_q1_counter" ("pgweir_row");
COMMENT ON TABLE "pgweir"."user_sessions_q1_counter" IS E'The last number that a session was given, for stage 1 of job user_sessions.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_counter"."pgweir_row" IS E'Always 0: the table has one row.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_counter"."pgweir_session" IS E'The session''s number.';

CREATE TABLE "pgweir"."user_sessions_q1_groups" (
    "pgweir_session" bigint,
    "key_hash" bigint,
    "user_id" text COLLATE "C",
    "row_count" bigint,
    "a2_count_distinct_page" bigint,
    "a3_first_value_page" text COLLATE "C",
    "a3_first_value_page_micros" bigint,
    "a3_first_value_page_partition" bigint,
    "a3_first_value_page_offset" bigint
) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
ALTER TABLE "pgweir"."user_sessions_q1_groups" REPLICA IDENTITY FULL;
CREATE INDEX ON "pgweir"."user_sessions_q1_groups" ("pgweir_session", "key_hash");
COMMENT ON TABLE "pgweir"."user_sessions_q1_groups" IS E'One row for each session and key, for stage 1 of job user_sessions.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_groups"."pgweir_session" IS E'The session''s number.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_groups"."key_hash" IS E'A hash of the key, by which rows are found.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_groups"."user_id" IS E'The group key user_id.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_groups"."row_count" IS E'How many rows the group holds.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_groups"."a2_count_distinct_page" IS E'The partial aggregate a2_count_distinct_page. The stage''s _open view combines these.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_groups"."a3_first_value_page" IS E'The partial aggregate a3_first_value_page. The stage''s _open view combines these.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_groups"."a3_first_value_page_micros" IS E'The partial aggregate a3_first_value_page_micros. The stage''s _open view combines these.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_groups"."a3_first_value_page_partition" IS E'The partial aggregate a3_first_value_page_partition. The stage''s _open view combines these.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_groups"."a3_first_value_page_offset" IS E'The partial aggregate a3_first_value_page_offset. The stage''s _open view combines these.';

CREATE TABLE "pgweir"."user_sessions_q1_distinct1" (
    "pgweir_session" bigint,
    "key_hash" bigint,
    "user_id" text COLLATE "C",
    "value_1" text COLLATE "C"
) WITH (fillfactor = 100, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
ALTER TABLE "pgweir"."user_sessions_q1_distinct1" REPLICA IDENTITY FULL;
CREATE INDEX ON "pgweir"."user_sessions_q1_distinct1" ("pgweir_session", "key_hash");
COMMENT ON TABLE "pgweir"."user_sessions_q1_distinct1" IS E'The values of count_distinct_page, for stage 1 of job user_sessions.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_distinct1"."pgweir_session" IS E'The session''s number.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_distinct1"."key_hash" IS E'A hash of the key, by which rows are found.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_distinct1"."user_id" IS E'The group key user_id.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_distinct1"."value_1" IS E'A value of page.';

CREATE VIEW "pgweir"."user_sessions_q1_open" AS
SELECT s.window_start AS "window_start",
    s.window_end AS "window_end",
    g."user_id" AS "user_id",
    sum(row_count)::bigint AS "count",
    sum(a2_count_distinct_page)::bigint AS "count_distinct_page",
    (array_agg(a3_first_value_page ORDER BY a3_first_value_page_micros ASC, a3_first_value_page_partition ASC, a3_first_value_page_offset ASC) FILTER (WHERE a3_first_value_page IS NOT NULL))[1] AS "first_value_page",
    sum(g.row_count)::bigint AS "row_count"
FROM "pgweir"."user_sessions_q1_state" AS s JOIN "pgweir"."user_sessions_q1_groups" AS g USING (pgweir_session)
WHERE s.window_end > (SELECT coalesce(watermark, '-infinity') + interval '1 millisecond' FROM pgweir.stages WHERE job = E'user_sessions' AND number = 1)
GROUP BY s.window_start, s.window_end, g."user_id"
HAVING sum(g.row_count)::bigint > 0;
COMMENT ON VIEW "pgweir"."user_sessions_q1_open" IS E'The windows of INSERT INTO user_sessions that the watermark has not closed, with their aggregates so far.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open"."window_start" IS E'The window''s start.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open"."window_end" IS E'The window''s end.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open"."user_id" IS E'The group key user_id.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open"."count" IS E'The aggregate, over the events so far.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open"."count_distinct_page" IS E'The aggregate, over the events so far.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open"."first_value_page" IS E'The aggregate, over the events so far.';
COMMENT ON COLUMN "pgweir"."user_sessions_q1_open"."row_count" IS E'How many rows the group holds so far.';
