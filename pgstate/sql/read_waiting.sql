SELECT (SELECT min(retry_at) <= now() FROM pgweir.refused_rows WHERE job = $1 AND retry_at IS NOT NULL) IS TRUE,
       (SELECT min(retry_at) <= now() FROM pgweir.dead_letters WHERE job = $1 AND retry_at IS NOT NULL) IS TRUE,
       (SELECT min(row_key) IS NOT NULL FROM pgweir.letter_keys WHERE job = $1 AND NOT superseded)
