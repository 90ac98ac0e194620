SELECT coalesce(sent_until, '0/0')::text, coalesce(unsigned_key::text, ''), coalesce(unsigned_until, '0/0')::text
FROM pgweir.replication_slots WHERE job_uuid = $1 AND purpose = $2
