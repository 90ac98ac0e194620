SELECT ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1])), indisprimary, indimmediate,
       coalesce((SELECT conname::text FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u')), '')
FROM pg_index
WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
