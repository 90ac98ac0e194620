-- $3 lists the sources in which the job keeps its own offsets. The first offset stays that of the
-- old job, so that a later rebuild knows what is lost. A slot whose uuid is no job's is left to be dropped.
WITH since AS (
    UPDATE pgweir.offsets AS shadow
    SET first_offset = least(first_offset, (
        SELECT min(first_offset) FROM pgweir.offsets AS old
        WHERE old.job = $1 AND (old.topic, old.partition, old.topic_id) = (shadow.topic, shadow.partition, shadow.topic_id)))
    WHERE job = $2
), pinned AS (
    UPDATE pgweir.offsets AS old SET watermark = greatest(old.watermark, shadow.watermark)
    FROM pgweir.offsets AS shadow
    WHERE old.job = $1 AND shadow.job = $2 AND old.source = ANY ($3::text[])
      AND (old.source, old.topic, old.partition) = (shadow.source, shadow.topic, shadow.partition)
), slots AS (
    UPDATE pgweir.replication_slots SET job_uuid = gen_random_uuid()
    WHERE job_uuid = (SELECT uuid FROM pgweir.jobs WHERE name = $1)
      AND purpose IN (SELECT purpose FROM pgweir.replication_slots WHERE job = $2)
)
DELETE FROM pgweir.offsets
WHERE job = $1 AND source <> ALL ($3) AND source IN (SELECT name FROM pgweir.sources WHERE job = $2)
