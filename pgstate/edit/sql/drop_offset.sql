WITH set_aside AS (DELETE FROM pgweir.dropped_offsets WHERE (job, source, topic, partition) = ($1, $2, $3, $4))
DELETE FROM pgweir.offsets WHERE (job, source, topic, partition) = ($1, $2, $3, $4)
