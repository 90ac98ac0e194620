SELECT slot_name FROM pgweir.replication_slots JOIN pgweir.jobs ON uuid = job_uuid WHERE uuid = $1 AND ready ORDER BY purpose
