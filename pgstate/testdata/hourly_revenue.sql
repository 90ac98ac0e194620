CREATE TABLE "hourly_revenue" (
    "window_start" timestamp,
    "pulocationid" integer,
    "num_trips" bigint,
    "total_revenue" double precision,
    PRIMARY KEY ("window_start", "pulocationid")
);

CREATE TABLE "pgweir"."hourly_revenue_q1_state" (
    "slice_start" timestamp,
    "key_hash" bigint,
    "pulocationid" integer,
    "row_count" bigint,
    "a2_sum_total_amount_n" bigint,
    "a2_sum_total_amount" double precision
) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 5000);
ALTER TABLE "pgweir"."hourly_revenue_q1_state" REPLICA IDENTITY FULL;
CREATE INDEX ON "pgweir"."hourly_revenue_q1_state" ("slice_start", "key_hash");
COMMENT ON TABLE "pgweir"."hourly_revenue_q1_state" IS E'One row for each slice of time and key, for stage 1 of job hourly_revenue.';
COMMENT ON COLUMN "pgweir"."hourly_revenue_q1_state"."slice_start" IS E'The start of the stretch of time that the row covers; -infinity without a window.';
COMMENT ON COLUMN "pgweir"."hourly_revenue_q1_state"."key_hash" IS E'A hash of the key, by which rows are found.';
COMMENT ON COLUMN "pgweir"."hourly_revenue_q1_state"."pulocationid" IS E'The group key pulocationid.';
COMMENT ON COLUMN "pgweir"."hourly_revenue_q1_state"."row_count" IS E'How many rows the group holds.';
COMMENT ON COLUMN "pgweir"."hourly_revenue_q1_state"."a2_sum_total_amount_n" IS E'The partial aggregate a2_sum_total_amount_n. The stage''s _open view combines these.';
COMMENT ON COLUMN "pgweir"."hourly_revenue_q1_state"."a2_sum_total_amount" IS E'The partial aggregate a2_sum_total_amount. The stage''s _open view combines these.';

CREATE VIEW "pgweir"."hourly_revenue_q1_open" AS
SELECT w.window_start AS "window_start",
    w.window_end AS "window_end",
    s."pulocationid" AS "pulocationid",
    sum(row_count)::bigint AS "count",
    CASE WHEN nullif(sum(a2_sum_total_amount_n), 0) > 0 THEN sum(a2_sum_total_amount) END AS "sum_total_amount",
    sum(s.row_count)::bigint AS "row_count"
FROM "pgweir"."hourly_revenue_q1_state" AS s,
LATERAL (
    SELECT e - interval '3600000 milliseconds' AS window_start, e AS window_end
    FROM generate_series(date_bin(interval '3600000 milliseconds', s.slice_start, timestamp '1970-01-01 00:00:00.000' + interval '3600000 milliseconds') + interval '3600000 milliseconds', s.slice_start + interval '3600000 milliseconds', interval '3600000 milliseconds') AS e
) AS w
WHERE s.slice_start > (SELECT coalesce(watermark, '-infinity') + interval '1 millisecond' FROM pgweir.stages WHERE job = E'hourly_revenue' AND number = 1) - interval '3600000 milliseconds'
  AND w.window_start <= s.slice_start AND w.window_end > (SELECT coalesce(watermark, '-infinity') + interval '1 millisecond' FROM pgweir.stages WHERE job = E'hourly_revenue' AND number = 1)
GROUP BY w.window_start, w.window_end, s.key_hash, s."pulocationid"
HAVING sum(s.row_count)::bigint > 0;
COMMENT ON VIEW "pgweir"."hourly_revenue_q1_open" IS E'The windows of INSERT INTO hourly_revenue that the watermark has not closed, with their aggregates so far.';
COMMENT ON COLUMN "pgweir"."hourly_revenue_q1_open"."window_start" IS E'The window''s start.';
COMMENT ON COLUMN "pgweir"."hourly_revenue_q1_open"."window_end" IS E'The window''s end.';
COMMENT ON COLUMN "pgweir"."hourly_revenue_q1_open"."pulocationid" IS E'The group key pulocationid.';
COMMENT ON COLUMN "pgweir"."hourly_revenue_q1_open"."count" IS E'The aggregate, over the events so far.';
COMMENT ON COLUMN "pgweir"."hourly_revenue_q1_open"."sum_total_amount" IS E'The aggregate, over the events so far.';
COMMENT ON COLUMN "pgweir"."hourly_revenue_q1_open"."row_count" IS E'How many rows the group holds so far.';
