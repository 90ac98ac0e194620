SELECT uuid::text, revision, started, republish, trouble IS NOT NULL, watermark,
       EXISTS (SELECT FROM pg_replication_slots WHERE starts_with(slot_name, $2)), trends, totals, warnings,
       (SELECT jsonb_object_agg(name, null_columns) FROM pgweir.sources WHERE job = $1 AND null_columns <> '{}')
FROM pgweir.jobs WHERE name = $1
