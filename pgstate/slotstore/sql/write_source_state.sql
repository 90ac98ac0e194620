UPDATE pgweir.replication_slots
SET snapshot_offset = $3, offset_shift = $4,
    table_oid = $5, columns = $6, partitions = $7, key_columns = $8, files = $9, publication_oids = nullif($10::text, '')
WHERE job_uuid = $1 AND purpose = $2 AND snapshot_offset <= $3
