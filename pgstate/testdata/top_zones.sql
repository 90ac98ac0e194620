CREATE TABLE "top_zones" (
    "window_start" timestamp,
    "borough" text,
    "place" bigint,
    "zone" text,
    "num_trips" bigint,
    PRIMARY KEY ("window_start", "borough", "place")
) WITH (fillfactor = 80);

CREATE TABLE "pgweir"."top_zones_q1_state" (
    "slice_start" timestamp,
    "key_hash" bigint,
    "zones_borough" text COLLATE "C",
    "zones_zone" text COLLATE "C",
    "row_count" bigint
) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
ALTER TABLE "pgweir"."top_zones_q1_state" REPLICA IDENTITY FULL;
CREATE INDEX ON "pgweir"."top_zones_q1_state" ("slice_start", "key_hash");
COMMENT ON TABLE "pgweir"."top_zones_q1_state" IS E'One row for each slice of time and key, for stage 1 of job top_zones.';
COMMENT ON COLUMN "pgweir"."top_zones_q1_state"."slice_start" IS E'The start of the stretch of time that the row covers; -infinity without a window.';
COMMENT ON COLUMN "pgweir"."top_zones_q1_state"."key_hash" IS E'A hash of the key, by which rows are found.';
COMMENT ON COLUMN "pgweir"."top_zones_q1_state"."zones_borough" IS E'The group key zones_borough.';
COMMENT ON COLUMN "pgweir"."top_zones_q1_state"."zones_zone" IS E'The group key zones_zone.';
COMMENT ON COLUMN "pgweir"."top_zones_q1_state"."row_count" IS E'How many rows the group holds.';

CREATE VIEW "pgweir"."top_zones_q1_open" AS
SELECT w.window_start AS "window_start",
    w.window_end AS "window_end",
    s."zones_borough" AS "zones_borough",
    s."zones_zone" AS "zones_zone",
    sum(row_count)::bigint AS "count",
    sum(s.row_count)::bigint AS "row_count"
FROM "pgweir"."top_zones_q1_state" AS s,
LATERAL (
    SELECT e - interval '3600000 milliseconds' AS window_start, e AS window_end
    FROM generate_series(date_bin(interval '3600000 milliseconds', s.slice_start, timestamp '1970-01-01 00:00:00.000' + interval '3600000 milliseconds') + interval '3600000 milliseconds', s.slice_start + interval '3600000 milliseconds', interval '3600000 milliseconds') AS e
) AS w
WHERE s.slice_start > (SELECT coalesce(watermark, '-infinity') + interval '1 millisecond' FROM pgweir.stages WHERE job = E'top_zones' AND number = 1) - interval '3600000 milliseconds'
  AND w.window_start <= s.slice_start AND w.window_end > (SELECT coalesce(watermark, '-infinity') + interval '1 millisecond' FROM pgweir.stages WHERE job = E'top_zones' AND number = 1)
GROUP BY w.window_start, w.window_end, s.key_hash, s."zones_borough", s."zones_zone"
HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW "pgweir"."top_zones_q1_open" IS E'The windows of INSERT INTO top_zones that the watermark has not closed, with their aggregates so far.';
COMMENT ON COLUMN "pgweir"."top_zones_q1_open"."window_start" IS E'The window''s start.';
COMMENT ON COLUMN "pgweir"."top_zones_q1_open"."window_end" IS E'The window''s end.';
COMMENT ON COLUMN "pgweir"."top_zones_q1_open"."zones_borough" IS E'The group key zones_borough.';
COMMENT ON COLUMN "pgweir"."top_zones_q1_open"."zones_zone" IS E'The group key zones_zone.';
COMMENT ON COLUMN "pgweir"."top_zones_q1_open"."count" IS E'The aggregate, over the events so far.';
COMMENT ON COLUMN "pgweir"."top_zones_q1_open"."row_count" IS E'How many rows the group holds so far.';

CREATE TABLE "pgweir"."top_zones_q3_rows" (
    "pgweir_stage" integer,
    "pgweir_start" timestamp,
    "pgweir_end" timestamp,
    "pgweir_hash" bigint,
    "event_time" timestamp,
    "key_window_start" timestamp,
    "zones_borough" text COLLATE "C",
    "value_1" bigint,
    "value_2" timestamp,
    "value_3" text COLLATE "C"
) WITH (fillfactor = 100, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
ALTER TABLE "pgweir"."top_zones_q3_rows" REPLICA IDENTITY FULL;
CREATE INDEX ON "pgweir"."top_zones_q3_rows" ("pgweir_stage", "pgweir_end", "pgweir_hash", "pgweir_start");
CREATE INDEX ON "pgweir"."top_zones_q3_rows" ("event_time");
COMMENT ON TABLE "pgweir"."top_zones_q3_rows" IS E'The rows that earlier stages have published, for stage 3 of job top_zones.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_rows"."pgweir_stage" IS E'The stage that made the row.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_rows"."pgweir_start" IS E'The start of the window that it was made from.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_rows"."pgweir_end" IS E'That window''s end.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_rows"."pgweir_hash" IS E'The key_hash of the group that it was made from.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_rows"."event_time" IS E'The row''s time, on the wall clock.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_rows"."key_window_start" IS E'The group key key_window_start.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_rows"."zones_borough" IS E'The group key zones_borough.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_rows"."value_1" IS E'The row''s count.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_rows"."value_2" IS E'The row''s key_window_end.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_rows"."value_3" IS E'The row''s zones_zone.';

CREATE TABLE "pgweir"."top_zones_q3_pages" (
    "pgweir_stage" integer,
    "pgweir_start" timestamp,
    "pgweir_end" timestamp,
    "pgweir_hash" bigint,
    "event_time" timestamp,
    "pgweir_hashes" bigint[],
    "key_window_start" timestamp[],
    "zones_borough" text[],
    "value_1" bigint[],
    "value_2" timestamp[],
    "value_3" text[]
) WITH (fillfactor = 100, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
-- Compressing arrays, or counting their elements for ANALYZE, would cost more than writing them.
ALTER TABLE "pgweir"."top_zones_q3_pages" SET (toast_tuple_target = 8160), ALTER "pgweir_hashes" SET STATISTICS 0, ALTER "key_window_start" SET STATISTICS 0, ALTER "zones_borough" SET STATISTICS 0, ALTER "value_1" SET STATISTICS 0, ALTER "value_2" SET STATISTICS 0, ALTER "value_3" SET STATISTICS 0;
ALTER TABLE "pgweir"."top_zones_q3_pages" REPLICA IDENTITY FULL;
CREATE INDEX ON "pgweir"."top_zones_q3_pages" ("pgweir_stage", "pgweir_end", "pgweir_start", "pgweir_hash");
CREATE INDEX ON "pgweir"."top_zones_q3_pages" ("event_time");
COMMENT ON TABLE "pgweir"."top_zones_q3_pages" IS E'Further rows that earlier stages have published, packed into arrays, for stage 3 of job top_zones.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_pages"."pgweir_stage" IS E'The stage that made the row.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_pages"."pgweir_start" IS E'The start of the window that it was made from.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_pages"."pgweir_end" IS E'That window''s end.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_pages"."pgweir_hash" IS E'None of the hashes is above this, and all of the window''s next page are.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_pages"."event_time" IS E'The row''s time, on the wall clock.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_pages"."pgweir_hashes" IS E'The key_hash of the group that each row was made from.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_pages"."key_window_start" IS E'The group key key_window_start.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_pages"."zones_borough" IS E'The group key zones_borough.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_pages"."value_1" IS E'The row''s count.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_pages"."value_2" IS E'The row''s key_window_end.';
COMMENT ON COLUMN "pgweir"."top_zones_q3_pages"."value_3" IS E'The row''s zones_zone.';

CREATE TABLE "pgweir"."top_zones_q2_state" (
    "slice_start" timestamp,
    "key_hash" bigint,
    "pgweir_order" bytea,
    "key_window_start" timestamp,
    "zones_borough" text COLLATE "C",
    "value_1" bigint,
    "value_2" timestamp,
    "value_3" text COLLATE "C",
    "row_count" bigint
) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
ALTER TABLE "pgweir"."top_zones_q2_state" REPLICA IDENTITY FULL;
CREATE INDEX ON "pgweir"."top_zones_q2_state" ("slice_start", "key_hash", "pgweir_order");
COMMENT ON TABLE "pgweir"."top_zones_q2_state" IS E'The rows of each window and partition, in their order, for stage 2 of job top_zones.';
COMMENT ON COLUMN "pgweir"."top_zones_q2_state"."slice_start" IS E'The start of the stretch of time that the row covers; -infinity without a window.';
COMMENT ON COLUMN "pgweir"."top_zones_q2_state"."key_hash" IS E'A hash of the key, by which rows are found.';
COMMENT ON COLUMN "pgweir"."top_zones_q2_state"."pgweir_order" IS E'The group key, then bytes that sort as the row does.';
COMMENT ON COLUMN "pgweir"."top_zones_q2_state"."key_window_start" IS E'The group key key_window_start.';
COMMENT ON COLUMN "pgweir"."top_zones_q2_state"."zones_borough" IS E'The group key zones_borough.';
COMMENT ON COLUMN "pgweir"."top_zones_q2_state"."value_1" IS E'The row''s count.';
COMMENT ON COLUMN "pgweir"."top_zones_q2_state"."value_2" IS E'The row''s key_window_end.';
COMMENT ON COLUMN "pgweir"."top_zones_q2_state"."value_3" IS E'The row''s zones_zone.';
COMMENT ON COLUMN "pgweir"."top_zones_q2_state"."row_count" IS E'How often the row occurs.';
