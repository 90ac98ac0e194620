-- $2 lists the slots of sources that are read, and $3 is set if the job has a Kafka sink. A slot
-- whose uuid is no job's is left to be dropped.
UPDATE pgweir.replication_slots SET job_uuid = gen_random_uuid()
WHERE job_uuid = (SELECT uuid FROM pgweir.jobs WHERE name = $1)
  AND CASE WHEN starts_with(purpose, 'source ') THEN purpose <> ALL ($2::text[]) ELSE NOT $3 END
