-- A slot whose uuid is no job's is left to be dropped.
UPDATE pgweir.replication_slots SET job_uuid = gen_random_uuid()
WHERE job_uuid = (SELECT uuid FROM pgweir.jobs WHERE name = $1) AND starts_with(purpose, 'source ') AND purpose <> ALL ($2::text[])
