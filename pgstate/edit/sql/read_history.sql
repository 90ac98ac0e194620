WITH known AS (
    SELECT source, topic, partition, topic_id, first_offset, next_offset, watermark, false AS dropped FROM pgweir.offsets WHERE job = $1
    UNION ALL
    SELECT source, topic, partition, topic_id, first_offset, next_offset, watermark, true FROM pgweir.dropped_offsets WHERE job = $1
)
SELECT source, topic, partition, topic_id, first_offset, next_offset, watermark + coalesce(watermark_delay, '0'),
       (SELECT max(counted_until) FROM pgweir.seeks WHERE job = $1 AND source = known.source), dropped
FROM known LEFT JOIN pgweir.sources ON job = $1 AND name = source
ORDER BY source, topic, partition
