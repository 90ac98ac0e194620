UPDATE pgweir.replication_slots SET snapshot_offset = greatest(snapshot_offset, $3)
FROM pgweir.jobs WHERE uuid = job_uuid AND job_uuid = $1 AND purpose = $2
