SELECT coalesce(pg_partition_root(confrelid), confrelid)::oid, confrelid::regclass::text,
       ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY AS k (attnum, place) JOIN pg_attribute USING (attnum)
             WHERE attrelid = conrelid ORDER BY place),
       ARRAY(SELECT attname::text FROM unnest(confkey) WITH ORDINALITY AS k (attnum, place) JOIN pg_attribute USING (attnum)
             WHERE attrelid = confrelid ORDER BY place),
       has_table_privilege(confrelid, 'SELECT') AND has_schema_privilege((SELECT relnamespace FROM pg_class WHERE oid = confrelid), 'USAGE')
FROM pg_constraint
WHERE contype = 'f' AND conparentid = 0 AND conrelid IN (SELECT $1::oid UNION SELECT relid FROM pg_partition_tree($1::oid))
ORDER BY conname
