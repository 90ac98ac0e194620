WITH listed AS (SELECT * FROM unnest($2::text[], $3::text[]) AS listed (source, topic)),
     taken_out AS (
         DELETE FROM pgweir.offsets WHERE job = $1 AND source = ANY ($2) AND (source, topic) NOT IN (SELECT * FROM listed)
         RETURNING job, source, topic, partition, topic_id, first_offset, next_offset, watermark),
     set_aside AS (INSERT INTO pgweir.dropped_offsets SELECT * FROM taken_out),
     put_back AS (DELETE FROM pgweir.dropped_offsets WHERE job = $1 AND (source, topic) IN (SELECT * FROM listed) RETURNING *)
INSERT INTO pgweir.offsets (job, source, topic, partition, topic_id, first_offset, next_offset, end_offset, watermark)
SELECT job, source, topic, partition, topic_id, first_offset, next_offset, next_offset, watermark FROM put_back
