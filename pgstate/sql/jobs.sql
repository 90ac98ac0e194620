{{/* The job's own row, and the processes that run it. */}}

{{define "instances"}}
SELECT application_name FROM pg_stat_activity
WHERE datname = current_database() AND starts_with(application_name, $1) AND pid <> pg_backend_pid()
{{end}}

{{define "find job"}}
SELECT uuid::text, prefix, definition, revision FROM pgweir.jobs WHERE name = $1
{{end}}

{{define "create job"}}
INSERT INTO pgweir.jobs (name, uuid, prefix, sql, plan, definition, time_zone, idle_timeout)
SELECT $1, uuid, $2 || CASE WHEN EXISTS (SELECT FROM pgweir.jobs WHERE prefix = $2) THEN '_' || left(uuid::text, 6) ELSE '' END,
       '', '', $3, $4, '0'
FROM gen_random_uuid() AS uuid
RETURNING uuid::text, prefix, revision
{{end}}

{{define "describe job"}}
UPDATE pgweir.jobs
SET sql = $2, plan = $3, definition = $4, revision = $5, idle_timeout = $6, republish = started AND (republish OR $7), awaiting = NULL
WHERE name = $1
{{end}}

{{define "describe source"}}
INSERT INTO pgweir.sources AS old VALUES ($1, $2, $3, $4, $4)
ON CONFLICT (job, name) DO UPDATE
SET watermark_delay = excluded.watermark_delay, columns = excluded.columns,
    null_columns = ARRAY(SELECT c FROM unnest(excluded.columns) AS c WHERE c = ANY (old.null_columns) OR c <> ALL (old.columns))
{{end}}

{{define "fill column"}}
UPDATE pgweir.sources SET null_columns = array_remove(null_columns, $3)
WHERE job = $1 AND name = $2 AND $3 = ANY (null_columns)
{{end}}

{{define "describe result table"}}
INSERT INTO pgweir.result_tables VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING
{{end}}

{{define "read job"}}
SELECT uuid::text, revision, started, republish, trouble IS NOT NULL, watermark,
       EXISTS (SELECT FROM pg_replication_slots WHERE starts_with(slot_name, $2))
FROM pgweir.jobs WHERE name = $1
{{end}}

{{define "start job"}}
UPDATE pgweir.jobs SET started = true WHERE name = $1
{{end}}

{{define "advance job"}}
UPDATE pgweir.jobs
SET watermark = $2, records = records + $3, counted = counted + $4, filtered = filtered + $5, late = late + $6,
    rejected = rejected + $7, published = published + $8, corrected = corrected + $9,
    rate = $3::bigint / 5.0 + round((rate * exp(greatest(-50, least(0,
        extract(epoch FROM coalesce(committed_at, now()) - clock_timestamp()) / 5))))::numeric, 3),
    republish = false, trouble = NULL, committed_at = clock_timestamp()
WHERE name = $1
{{end}}

{{define "trouble"}}
UPDATE pgweir.jobs SET trouble = $3 WHERE name = $1 AND uuid = $2 AND trouble IS DISTINCT FROM $3
{{end}}

{{define "await"}}
UPDATE pgweir.jobs SET awaiting = nullif($3, '') WHERE name = $1 AND uuid = $2
{{end}}

{{define "read result tables"}}
SELECT table_schema, table_name, keyed,
       ARRAY(SELECT job FROM pgweir.result_tables AS other
             WHERE (other.table_schema, other.table_name) = (r.table_schema, r.table_name) AND other.job <> r.job ORDER BY job)
FROM pgweir.result_tables AS r
WHERE job = $1 AND to_regclass(format('%I.%I', table_schema, table_name)) IS NOT NULL
{{end}}

{{define "job names"}}
SELECT name FROM pgweir.jobs ORDER BY name
{{end}}

{{define "own tables"}}
-- A prefix holds only letters, digits and underscores.
SELECT tablename FROM pg_tables
WHERE schemaname = 'pgweir' AND tablename ~ ('^' || $1 || '_[qr][0-9]+_(state|written|distinct[0-9]+)$')
{{end}}

{{define "forget job"}}
WITH sources AS (DELETE FROM pgweir.sources WHERE job = $1),
     result_tables AS (DELETE FROM pgweir.result_tables WHERE job = $1),
     offsets AS (DELETE FROM pgweir.offsets WHERE job = $1),
     gaps AS (DELETE FROM pgweir.gaps WHERE job = $1),
     stages AS (DELETE FROM pgweir.stages WHERE job = $1),
     slices AS (DELETE FROM pgweir.slices WHERE job = $1),
     dead_letters AS (DELETE FROM pgweir.dead_letters WHERE job = $1),
     late_events AS (DELETE FROM pgweir.late_events WHERE job = $1),
     refused_rows AS (DELETE FROM pgweir.refused_rows WHERE job = $1)
DELETE FROM pgweir.jobs WHERE name = $1
{{end}}
