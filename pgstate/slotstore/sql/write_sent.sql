WITH sent AS (DELETE FROM pgweir.outbox WHERE job_uuid = $1 AND position <= $3::text::pg_lsn)
UPDATE pgweir.replication_slots SET sent_until = greatest(sent_until, $3::text::pg_lsn) WHERE job_uuid = $1 AND purpose = $2
