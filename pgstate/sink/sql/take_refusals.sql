DELETE FROM pgweir.refused_rows
WHERE ctid = ANY (ARRAY({{template "refusals of origins"}}))
RETURNING window_start, window_end, key_hash, copies, tuple, undeleted_key IS NOT NULL
