DELETE FROM pgweir.dead_letters WHERE job = $1 AND id = ANY ($2)
RETURNING id, set_aside_at, retry_at, row_key, superseded, transaction_id
