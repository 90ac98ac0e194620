UPDATE pgweir.letter_keys SET superseded = true
WHERE ctid = ANY (ARRAY(
    SELECT found.ctid FROM unnest($2::bigint[], $3::bigint[]) AS written (hash, before),
    LATERAL (SELECT ctid, letter_id FROM pgweir.letter_keys WHERE job = $1 AND row_key = hash AND NOT superseded OFFSET 0) AS found
    WHERE found.letter_id < before))
