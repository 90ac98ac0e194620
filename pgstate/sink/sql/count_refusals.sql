INSERT INTO pgweir.refused_rows AS old
    (job, stage, insert_name, window_start, window_end, key_hash, key, reason, copies, tuple, waiting_since, retry_at)
SELECT $1, stage, insert_name, low, high, hash, key, min(reason), sum(copies), (array_agg(tuple))[1],
    CASE WHEN bool_or(waits) THEN now() END, CASE WHEN bool_or(waits) THEN {{template "next try" "now()"}} END
FROM unnest($2::integer[], $3::timestamp[], $4::timestamp[], $5::bigint[], $6::text[], $7::text[], $8::boolean[], $9::bigint[], $10::bytea[])
    AS r (stage, low, high, hash, key, reason, waits, copies, tuple)
JOIN pgweir.stages ON job = $1 AND number = stage
GROUP BY stage, insert_name, low, high, hash, key
ON CONFLICT (job, stage, window_end, window_start, key_hash, key) DO UPDATE SET copies = old.copies + excluded.copies
