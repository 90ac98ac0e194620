-- A reset doesn't migrate, so the table may lack the column publication.
SELECT job_uuid::text, purpose, slot_name, system_id, address, database, coalesce(to_jsonb(slot) ->> 'publication', '')
FROM pgweir.replication_slots AS slot
WHERE job = $1 AND job_uuid NOT IN (SELECT uuid FROM pgweir.jobs)
ORDER BY purpose
