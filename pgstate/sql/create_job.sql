INSERT INTO pgweir.jobs (name, uuid, prefix, sql, plan, definition, time_zone, idle_timeout)
SELECT $1, uuid, $2 || CASE WHEN EXISTS (SELECT FROM pgweir.jobs WHERE prefix = $2) THEN '_' || left(uuid::text, 6) ELSE '' END,
       '', '', $3, $4, '0'
FROM gen_random_uuid() AS uuid
RETURNING uuid::text, prefix, revision
