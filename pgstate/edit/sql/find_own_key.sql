SELECT conname::text, ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY (conkey))
FROM pg_constraint
WHERE conrelid = $1 AND (contype = 'p' OR conname = $2)
