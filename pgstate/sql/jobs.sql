{{/* The job's own row, its lock, and the processes that run it. */}}

{{define "settings"}}
-- Statements on state always have an index to use. Statistics lag behind tables
-- that grow by the second, and would now and then choose a scan for each probe.
SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
       set_config('jit', 'off', true), set_config('lock_timeout', '2s', true),
       set_config('statement_timeout', $1, true), set_config('idle_in_transaction_session_timeout', $1, true)
{{end}}

{{define "lock"}}
-- An advisory lock, unlike a row lock, lets an idle job look without writing WAL.
SELECT pg_advisory_xact_lock($1)
{{end}}

{{define "locked"}}
SELECT set_config('lock_timeout', '0', true)
{{end}}

{{define "evict"}}
-- A session that holds the job's lock and waits for its client is a paused or
-- cut-off instance. No timeout of the server ends one in the middle of COPY.
SELECT pg_terminate_backend(pid)
FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = $1
  AND datname = current_database() AND usename = current_user AND application_name LIKE 'pgweir%'
  AND wait_event_type = 'Client' AND state_change < clock_timestamp() - interval '6 seconds'
{{end}}

{{define "process id"}}
SELECT pg_backend_pid()
{{end}}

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

{{define "read offsets"}}
SELECT source, topic, partition, topic_id, next_offset, end_offset, watermark, idle, coalesce(owner, '')
FROM pgweir.offsets WHERE job = $1
{{end}}

{{define "write offsets"}}
INSERT INTO pgweir.offsets (job, source, topic, partition, topic_id, first_offset, next_offset, end_offset, watermark, idle, owner)
SELECT $1, source, topic, partition, topic_id, next_offset, next_offset, end_offset, watermark, idle, nullif(owner, '')
FROM unnest($2::text[], $3::text[], $4::integer[], $5::text[], $6::bigint[], $7::bigint[], $8::timestamp[], $9::boolean[], $10::text[])
    AS o (source, topic, partition, topic_id, next_offset, end_offset, watermark, idle, owner)
ON CONFLICT (job, source, topic, partition) DO UPDATE
SET topic_id = excluded.topic_id, next_offset = excluded.next_offset, end_offset = excluded.end_offset,
    watermark = excluded.watermark, idle = excluded.idle, owner = excluded.owner
{{end}}

{{define "record gap"}}
INSERT INTO pgweir.gaps VALUES ($1, $2, $3, $4, $5, $6)
{{end}}

{{define "read letters"}}
SELECT id, insert_name, source, topic, partition, record_offset, part, record_time, key, payload, header_keys, header_values
FROM (
    SELECT *, sum(coalesce(octet_length(payload), 0)) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
    FROM (SELECT * FROM pgweir.dead_letters WHERE job = $1 AND id > $2 AND id <= $3 ORDER BY id LIMIT 5000) AS page
) AS page
WHERE coalesce(bytes_before, 0) < 4000000
ORDER BY id
{{end}}

{{define "last letter"}}
SELECT coalesce(max(id), 0) FROM pgweir.dead_letters WHERE job = $1
{{end}}

{{define "delete letters"}}
DELETE FROM pgweir.dead_letters WHERE job = $1 AND id = ANY ($2)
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
