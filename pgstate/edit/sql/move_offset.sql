-- $8 is set if the partition is another log than the one that was read. Its watermark stays either
-- way, since the stages' own don't go back.
INSERT INTO pgweir.offsets AS old (job, source, topic, partition, topic_id, first_offset, next_offset, end_offset)
VALUES ($1, $2, $3, $4, $5, $6, $6, $7)
ON CONFLICT (job, source, topic, partition) DO UPDATE
SET topic_id = $5, first_offset = CASE WHEN $8 THEN $6 ELSE least(old.first_offset, $6) END, next_offset = $6, end_offset = $7,
    idle = false, owner = NULL, landmark_offset = 0, landmark_checksum = 0
