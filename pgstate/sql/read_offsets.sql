SELECT source, topic, partition, topic_id, next_offset, end_offset, watermark, idle, coalesce(owner, ''),
    landmark_offset, landmark_checksum
FROM pgweir.offsets WHERE job = $1
