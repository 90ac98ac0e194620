UPDATE pgweir.dead_letters SET superseded = true
WHERE ctid = ANY (ARRAY(
    SELECT found.ctid FROM unnest($2::bigint[], $3::bigint[]) AS written (hash, before),
    LATERAL (SELECT ctid, id FROM pgweir.dead_letters WHERE job = $1 AND row_key = hash AND NOT superseded OFFSET 0) AS found
    WHERE found.id < before))
