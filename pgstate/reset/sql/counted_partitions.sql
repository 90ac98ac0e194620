SELECT source, brokers, topic, partition, topic_id, first_offset, next_offset, landmark_offset, landmark_checksum,
    startup IS NOT DISTINCT FROM 'local' AS is_local
FROM pgweir.offsets
JOIN pgweir.partitions USING (job, source, topic, partition)
JOIN pgweir.sources USING (job)
WHERE job = $1 AND sources.name = source AND unit = 'records' AND next_offset > first_offset
    AND startup IS DISTINCT FROM 'constants' -- which the job file gives again
ORDER BY source, topic, partition
