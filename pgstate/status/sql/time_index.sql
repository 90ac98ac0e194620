-- The columns of an index that begins with a time: the cheap way to the newest rows.
SELECT ARRAY(SELECT attname::text FROM unnest(indkey[0:indnkeyatts - 1]) WITH ORDINALITY AS k (attnum, place)
             JOIN pg_attribute USING (attnum) WHERE attrelid = indrelid ORDER BY place)
FROM pg_index
JOIN pg_class ON pg_class.oid = indexrelid
JOIN pg_am ON pg_am.oid = relam
JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
WHERE indrelid = $1 AND indisvalid AND indpred IS NULL AND indexprs IS NULL AND amname = 'btree' AND 0 = ALL (indoption::int2[])
  AND atttypid IN ('timestamp'::regtype, 'timestamptz'::regtype, 'date'::regtype)
ORDER BY indisprimary DESC LIMIT 1
