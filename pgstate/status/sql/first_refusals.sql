SELECT concat_ws(' ', insert_name || ':',
    CASE WHEN isfinite(window_start) THEN 'window ' || pgweir.spell(window_start, NULL) END, 'key ' || nullif(key, '')) || ': ' || reason
FROM pgweir.refused_rows ORDER BY stage, window_end, key LIMIT $1
