SELECT attname::text, format_type(atttypid, atttypmod), coalesce(nullif(attcollation, 0)::regcollation::text, '')
FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 ORDER BY attnum
