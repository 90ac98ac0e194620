-- A rebuild that has read a recreated topic has left the old one behind, as a seek does.
INSERT INTO pgweir.seeks (job, source, topic, partition, target, old_offset, new_offset, counted_until)
SELECT old.job, source, topic, partition, 'rebuild', old.next_offset, shadow.first_offset, coalesce(old.watermark + watermark_delay, 'infinity')
FROM pgweir.offsets AS old
JOIN pgweir.offsets AS shadow USING (source, topic, partition)
JOIN pgweir.sources ON sources.job = old.job AND name = source
WHERE old.job = $1 AND shadow.job = $2 AND old.topic_id <> shadow.topic_id AND old.next_offset > old.first_offset
