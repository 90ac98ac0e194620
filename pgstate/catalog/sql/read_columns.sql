SELECT attname, base.oid, format_type(atttypid, atttypmod), own.typcategory::text,
       (attnotnull OR own.typnotnull) AND NOT atthasdef AND attidentity = '' AND own.typdefault IS NULL,
       attidentity = 'a', attgenerated <> '', atthasdef,
       EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisprimary AND attnum = ANY (indkey)),
       ARRAY(SELECT needed FROM unnest($2::text[]) AS needed WHERE NOT
           CASE needed WHEN 'DELETE' THEN has_table_privilege(attrelid, needed) ELSE has_column_privilege(attrelid, attnum, needed) END),
       base.typname::text, format_type(base.oid, greatest(atttypmod, own.typtypmod)), greatest(atttypmod, own.typtypmod),
       coalesce((SELECT oid::regcollation::text FROM pg_collation WHERE oid = attcollation AND NOT collisdeterministic), '')
FROM pg_attribute
JOIN pg_type AS own ON own.oid = atttypid
JOIN pg_type AS base ON base.oid = coalesce(nullif(own.typbasetype, 0), atttypid)
WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
ORDER BY attnum
