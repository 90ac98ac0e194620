{{/* The list of a job's replication slots, dropping them, and the messages that they carry. */}}

{{define "read slot"}}
SELECT coalesce(slot_name, ''), coalesce(ready, false), coalesce(publication, ''), coalesce(snapshot_offset, 0), coalesce(offset_shift, 0),
       coalesce(table_oid, 0), columns, partitions, key_columns, files, coalesce(publication_oids, '')
FROM pgweir.jobs LEFT JOIN pgweir.replication_slots ON job_uuid = uuid AND purpose = $2
WHERE uuid = $1
{{end}}

{{define "write slot"}}
-- The row lock orders this with a reset, which then either sees the slot or prevents it.
INSERT INTO pgweir.replication_slots (job, job_uuid, purpose, slot_name, system_id, address, database, ready, publication)
SELECT name, uuid, $2, $3, $4, $5, $6, $7, nullif($8::text, '') FROM pgweir.jobs WHERE uuid = $1 FOR KEY SHARE
ON CONFLICT (job_uuid, purpose) DO UPDATE
SET slot_name = excluded.slot_name, system_id = excluded.system_id, address = excluded.address, database = excluded.database,
    ready = excluded.ready, publication = excluded.publication
{{end}}

{{define "abandon slot"}}
UPDATE pgweir.replication_slots SET ready = false WHERE job_uuid = $1 AND purpose = $2
{{end}}

{{define "write source state"}}
UPDATE pgweir.replication_slots
SET snapshot_offset = $3, offset_shift = $4,
    table_oid = $5, columns = $6, partitions = $7, key_columns = $8, files = $9, publication_oids = nullif($10::text, '')
WHERE job_uuid = $1 AND purpose = $2 AND snapshot_offset <= $3
{{end}}

{{define "require snapshot"}}
UPDATE pgweir.replication_slots SET snapshot_offset = greatest(snapshot_offset, $3)
FROM pgweir.jobs WHERE uuid = job_uuid AND job_uuid = $1 AND purpose = $2
{{end}}

{{define "slot names"}}
SELECT slot_name FROM pgweir.replication_slots JOIN pgweir.jobs ON uuid = job_uuid WHERE uuid = $1 AND ready ORDER BY purpose
{{end}}

{{define "message secret"}}
SELECT secret FROM pgweir.message_secret
{{end}}

{{define "emit"}}
-- $1 is the prefix, $2 the content and $3 their digest. outbox.Secret describes the header.
WITH now AS MATERIALIZED (SELECT int8send((pg_current_wal_insert_lsn() - '0/0')::bigint) AS position)
SELECT pg_logical_emit_message(true, $1::text,
    position || sha256(outer_pad || sha256(inner_pad || position || xidsend(pg_current_xact_id()::xid) || $3::bytea)) || $2::bytea)
FROM now, pgweir.message_secret
{{end}}

{{define "write sent"}}
UPDATE pgweir.replication_slots SET sent_until = greatest(sent_until, $3::text::pg_lsn) WHERE job_uuid = $1 AND purpose = $2
{{end}}

{{define "read sent"}}
-- A reset doesn't migrate, so the table may lack the column sent_until.
SELECT coalesce(to_jsonb(slot) ->> 'sent_until', '0/0'), ready FROM pgweir.replication_slots AS slot WHERE job_uuid = $1 AND purpose = $2
{{end}}

{{define "read relayed"}}
SELECT coalesce(sent_until, '0/0')::text, coalesce(unsigned_key::text, ''), coalesce(unsigned_until, '0/0')::text
FROM pgweir.replication_slots WHERE job_uuid = $1 AND purpose = $2
{{end}}

{{define "source offset"}}
SELECT coalesce(max(next_offset), 0) FROM pgweir.offsets WHERE job = $1 AND topic = $2 AND source = ANY ($3)
{{end}}

{{define "has slots"}}
SELECT to_regclass('pgweir.replication_slots') IS NOT NULL
{{end}}

{{define "orphaned slots"}}
-- A reset doesn't migrate, so the table may lack the column publication.
SELECT job_uuid::text, purpose, slot_name, system_id, address, database, coalesce(to_jsonb(slot) ->> 'publication', '')
FROM pgweir.replication_slots AS slot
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
