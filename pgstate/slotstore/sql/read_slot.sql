SELECT coalesce(slot_name, ''), coalesce(ready, false), coalesce(publication, ''), coalesce(snapshot_offset, 0), coalesce(offset_shift, 0),
       coalesce(table_oid, 0), columns, partitions, key_columns, files, coalesce(publication_oids, '')
FROM pgweir.jobs LEFT JOIN pgweir.replication_slots ON job_uuid = uuid AND purpose = $2
WHERE uuid = $1
