SELECT jsonb_build_object('id', id, 'at', set_aside_at,
    'place', topic || ', partition ' || partition || ', offset ' || record_offset,
    'outcomes', ARRAY(SELECT outcome FROM pgweir.outcomes(insert_name, reason, other_inserts, other_reasons) AS outcome),
    'key', left(key_text, $4), 'payload', left(payload_text, $4), 'bytes', coalesce(octet_length(payload), 0),
    'cut', coalesce(greatest(length(key_text), length(payload_text)) > $4, false))
FROM (
    SELECT *, pgweir.readable(key) AS key_text, pgweir.readable(payload) AS payload_text
    FROM (SELECT * FROM pgweir.{{.}} WHERE job = $1 AND id < $2 ORDER BY id DESC LIMIT $3) AS newest
    OFFSET 0
) AS letter
ORDER BY id DESC
