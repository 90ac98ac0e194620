INSERT INTO pgweir.offsets (job, source, topic, partition, topic_id, first_offset, next_offset, end_offset, watermark, idle, owner,
    landmark_offset, landmark_checksum)
SELECT $1, source, topic, partition, topic_id, next_offset, next_offset, end_offset, watermark, idle, nullif(owner, ''),
    landmark_offset, landmark_checksum
FROM unnest($2::text[], $3::text[], $4::integer[], $5::text[], $6::bigint[], $7::bigint[], $8::timestamp[], $9::boolean[], $10::text[],
        $11::bigint[], $12::bigint[])
    AS o (source, topic, partition, topic_id, next_offset, end_offset, watermark, idle, owner, landmark_offset, landmark_checksum)
ON CONFLICT (job, source, topic, partition) DO UPDATE
SET topic_id = excluded.topic_id, next_offset = excluded.next_offset, end_offset = excluded.end_offset,
    watermark = excluded.watermark, idle = excluded.idle, owner = excluded.owner,
    landmark_offset = excluded.landmark_offset, landmark_checksum = excluded.landmark_checksum
