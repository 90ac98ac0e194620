SELECT jsonb_build_object('insert_name', array_to_string(insert_name || other_inserts, ', '),
    'topic', topic, 'partition', partition, 'record_offset', record_offset,
    'reason', reason, 'key', left(key, 100), 'payload', left(payload, 400))
FROM pgweir.dead_letters_text WHERE job = $1 ORDER BY id DESC LIMIT $2
