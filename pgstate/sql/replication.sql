{{/* The list of a job's replication slots, dropping them, and the messages that they carry. */}}

{{define "read slot"}}
SELECT coalesce(slot_name, ''), coalesce(ready, false), columns, partitions
FROM pgweir.jobs LEFT JOIN pgweir.replication_slots ON job_uuid = uuid AND purpose = $2
WHERE uuid = $1
{{end}}

{{define "write slot"}}
-- The row lock orders this with a reset, which then either sees the slot or prevents it.
INSERT INTO pgweir.replication_slots
SELECT name, uuid, $2, $3, $4, $5, $6, $7, $8 FROM pgweir.jobs WHERE uuid = $1 FOR KEY SHARE
ON CONFLICT (job_uuid, purpose) DO UPDATE
SET system_id = excluded.system_id, address = excluded.address, database = excluded.database,
    ready = excluded.ready, columns = excluded.columns
{{end}}

{{define "write partitions"}}
UPDATE pgweir.replication_slots SET partitions = $3 WHERE job_uuid = $1 AND purpose = $2
{{end}}

{{define "slot names"}}
SELECT slot_name FROM pgweir.replication_slots JOIN pgweir.jobs ON uuid = job_uuid WHERE uuid = $1 AND ready ORDER BY purpose
{{end}}

{{define "message key"}}
SELECT message_key::text FROM pgweir.jobs WHERE uuid = $1
{{end}}

{{define "emit"}}
SELECT pg_logical_emit_message(true, message_key || $2::text, $3::bytea) FROM pgweir.jobs WHERE uuid = $1
{{end}}

{{define "has slots"}}
SELECT to_regclass('pgweir.replication_slots') IS NOT NULL
{{end}}

{{define "orphaned slots"}}
SELECT job_uuid::text, purpose, slot_name, system_id, address, database FROM pgweir.replication_slots
WHERE job = $1 AND job_uuid NOT IN (SELECT uuid FROM pgweir.jobs)
ORDER BY purpose
{{end}}

{{define "forget slot"}}
DELETE FROM pgweir.replication_slots WHERE job_uuid = $1 AND purpose = $2
{{end}}

{{define "drop tail publication"}}
-- Another role's can stay: it is empty, and keeps nothing from being deleted.
DO $$ BEGIN
    DROP PUBLICATION IF EXISTS {{ident .}};
EXCEPTION WHEN insufficient_privilege THEN
END $$
{{end}}
