CREATE TABLE "surges" (
    "window_start" timestamp,
    "window_end" timestamp,
    "pulocationid" integer,
    "num_trips" bigint,
    "average_fare" double precision,
    PRIMARY KEY ("window_start", "pulocationid")
);

CREATE TABLE "pgweir"."surge_q1_state" (
    "slice_start" timestamp,
    "key_hash" bigint,
    "first_window_end" timestamp,
    "pulocationid" integer,
    "row_count" bigint,
    "a1_avg_total_amount_n" bigint,
    "a1_avg_total_amount" double precision
) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
ALTER TABLE "pgweir"."surge_q1_state" REPLICA IDENTITY FULL;
CREATE INDEX ON "pgweir"."surge_q1_state" ("slice_start", "key_hash");
COMMENT ON TABLE "pgweir"."surge_q1_state" IS E'One row for each slice of time and key, for stage 1 of job surge.';
COMMENT ON COLUMN "pgweir"."surge_q1_state"."slice_start" IS E'The start of the stretch of time that the row covers; -infinity without a window.';
COMMENT ON COLUMN "pgweir"."surge_q1_state"."key_hash" IS E'A hash of the key, by which rows are found.';
COMMENT ON COLUMN "pgweir"."surge_q1_state"."first_window_end" IS E'Under allowed-lateness, the first window that the row counts in; otherwise -infinity.';
COMMENT ON COLUMN "pgweir"."surge_q1_state"."pulocationid" IS E'The group key pulocationid.';
COMMENT ON COLUMN "pgweir"."surge_q1_state"."row_count" IS E'How many rows the group holds.';
COMMENT ON COLUMN "pgweir"."surge_q1_state"."a1_avg_total_amount_n" IS E'The partial aggregate a1_avg_total_amount_n. The stage''s _open view combines these.';
COMMENT ON COLUMN "pgweir"."surge_q1_state"."a1_avg_total_amount" IS E'The partial aggregate a1_avg_total_amount. The stage''s _open view combines these.';

CREATE VIEW "pgweir"."surge_q1_open" AS
SELECT w.window_start AS "window_start",
    w.window_end AS "window_end",
    s."pulocationid" AS "pulocationid",
    sum(a1_avg_total_amount) / nullif(sum(a1_avg_total_amount_n), 0) AS "avg_total_amount",
    sum(row_count)::bigint AS "count",
    sum(s.row_count)::bigint AS "row_count"
FROM "pgweir"."surge_q1_state" AS s,
LATERAL (
    SELECT e - interval '300000 milliseconds' AS window_start, e AS window_end
    FROM generate_series(date_bin(interval '60000 milliseconds', s.slice_start, timestamp '1970-01-01 00:00:00.000' + interval '300000 milliseconds') + interval '60000 milliseconds', s.slice_start + interval '300000 milliseconds', interval '60000 milliseconds') AS e
) AS w
WHERE s.slice_start > (SELECT coalesce(watermark, '-infinity') + interval '1 millisecond' FROM pgweir.stages WHERE job = E'surge' AND number = 1) - interval '300000 milliseconds'
  AND w.window_start <= s.slice_start AND w.window_end > (SELECT coalesce(watermark, '-infinity') + interval '1 millisecond' FROM pgweir.stages WHERE job = E'surge' AND number = 1) AND w.window_end >= s.first_window_end
GROUP BY w.window_start, w.window_end, s.key_hash, s."pulocationid"
HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW "pgweir"."surge_q1_open" IS E'The windows of INSERT INTO surges that the watermark has not closed, with their aggregates so far.';
COMMENT ON COLUMN "pgweir"."surge_q1_open"."window_start" IS E'The window''s start.';
COMMENT ON COLUMN "pgweir"."surge_q1_open"."window_end" IS E'The window''s end.';
COMMENT ON COLUMN "pgweir"."surge_q1_open"."pulocationid" IS E'The group key pulocationid.';
COMMENT ON COLUMN "pgweir"."surge_q1_open"."avg_total_amount" IS E'The aggregate, over the events so far.';
COMMENT ON COLUMN "pgweir"."surge_q1_open"."count" IS E'The aggregate, over the events so far.';
COMMENT ON COLUMN "pgweir"."surge_q1_open"."row_count" IS E'How many rows the group holds so far.';
