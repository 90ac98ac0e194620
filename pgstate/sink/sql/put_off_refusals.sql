UPDATE pgweir.refused_rows SET waiting_since = since AT TIME ZONE 'UTC', retry_at = {{template "next try" "(since AT TIME ZONE 'UTC')"}}
FROM unnest($2::integer[], $3::timestamp[], $4::timestamp[], $5::bigint[], $6::timestamp[]) AS tried (number, low, high, hash, since)
WHERE job = $1 AND stage = number AND window_end = high AND window_start = low AND key_hash = hash AND retry_at IS NOT NULL
