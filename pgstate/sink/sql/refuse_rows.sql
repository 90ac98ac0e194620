INSERT INTO pgweir.refused_rows (job, stage, insert_name, window_start, window_end, key_hash, key, reason, undeleted_key, waiting_since, retry_at)
SELECT $1, stage, insert_name, low, high, hash, key, reason, undeleted, CASE WHEN waits THEN now() END, CASE WHEN waits THEN {{template "next try" "now()"}} END
FROM unnest($2::integer[], $3::timestamp[], $4::timestamp[], $5::bigint[], $6::text[], $7::text[], $8::boolean[], $9::bytea[])
    AS r (stage, low, high, hash, key, reason, waits, undeleted)
JOIN pgweir.stages ON job = $1 AND number = stage
ON CONFLICT DO NOTHING
