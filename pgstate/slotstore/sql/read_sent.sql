-- A reset doesn't migrate, so the table may lack the column sent_until.
SELECT coalesce(to_jsonb(slot) ->> 'sent_until', '0/0'), ready FROM pgweir.replication_slots AS slot WHERE job_uuid = $1 AND purpose = $2
