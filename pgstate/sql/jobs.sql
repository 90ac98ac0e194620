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
INSERT INTO pgweir.sources AS old (job, name, watermark_delay, columns, null_columns, brokers, startup) VALUES ($1, $2, $3, $4, $4, $5, $6)
ON CONFLICT (job, name) DO UPDATE
SET watermark_delay = excluded.watermark_delay, columns = excluded.columns, brokers = excluded.brokers,
    startup = CASE WHEN (SELECT started FROM pgweir.jobs WHERE name = $1) THEN old.startup ELSE excluded.startup END,
    null_columns = ARRAY(SELECT c FROM unnest(excluded.columns) AS c WHERE c = ANY (old.null_columns) OR c <> ALL (old.columns))
{{end}}

{{define "fill column"}}
UPDATE pgweir.sources SET null_columns = array_remove(null_columns, $3)
WHERE job = $1 AND name = $2 AND $3 = ANY (null_columns)
{{end}}

{{define "describe result table"}}
INSERT INTO pgweir.result_tables (job, table_schema, table_name, keyed, had_rows) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING
{{end}}

{{define "read startups"}}
SELECT name, startup FROM pgweir.sources WHERE job = $1 AND startup IS NOT NULL
{{end}}

{{define "read published"}}
SELECT published, republish FROM pgweir.jobs WHERE name = $1
{{end}}

{{define "may read table"}}
SELECT has_any_column_privilege($1::text, 'SELECT')
{{end}}

{{define "has rows"}}
SELECT EXISTS (SELECT FROM {{.}})
{{end}}

{{define "read job"}}
SELECT uuid::text, revision, started, republish, trouble IS NOT NULL, watermark,
       EXISTS (SELECT FROM pg_replication_slots WHERE starts_with(slot_name, $2)), trends,
       (SELECT jsonb_object_agg(name, null_columns) FROM pgweir.sources WHERE job = $1 AND null_columns <> '{}')
FROM pgweir.jobs WHERE name = $1
{{end}}

{{define "start job"}}
UPDATE pgweir.jobs SET started = true WHERE name = $1
{{end}}

{{define "advance job"}}
UPDATE pgweir.jobs
SET watermark = $2, records = records + $3, counted = counted + $4, filtered = filtered + $5, late = late + $6,
    rejected = rejected + $7, published = published + $8, corrected = corrected + $9,
    overdue = overdue + $10, trends = $11, warnings = coalesce($12::text[], '{}'),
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

{{define "job names"}}
SELECT name FROM pgweir.jobs ORDER BY name
{{end}}
