SELECT coalesce(obj_description(attrelid, 'pg_class'), ''), attname, coalesce(col_description(attrelid, attnum), ''), coalesce(nullif(typelem, 0), atttypid)
FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped
ORDER BY attnum
