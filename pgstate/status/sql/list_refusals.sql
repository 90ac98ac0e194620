SELECT jsonb_build_object('at', refused_at, 'key', nullif(key, ''),
    'place', CASE WHEN isfinite(window_start) THEN 'window ' || pgweir.spell(window_start, NULL) || ' to ' || pgweir.spell(window_end, window_start) END,
    'outcomes', ARRAY[jsonb_build_object('insert_name', insert_name, 'reason', reason)])
FROM pgweir.refused_rows WHERE job = $1
ORDER BY stage DESC, window_end DESC, window_start DESC, key_hash DESC, key DESC OFFSET $2 LIMIT $3
