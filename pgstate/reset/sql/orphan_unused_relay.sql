-- A rebuild that adds a job's first Kafka sink makes its slot just before the end.
UPDATE pgweir.replication_slots SET job_uuid = gen_random_uuid()
FROM pgweir.jobs
WHERE name = $1 AND job_uuid = uuid AND NOT starts_with(purpose, 'source ')
  AND NOT EXISTS (SELECT FROM jsonb_array_elements_text(definition -> 'identity') AS line WHERE line ~ ' writes (upsert )?topic ')
