SELECT coalesce(obj_description(attrelid, 'pg_class'), ''), attname, coalesce(col_description(attrelid, attnum), ''), atttypid
FROM pg_attribute
WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped
ORDER BY attnum
