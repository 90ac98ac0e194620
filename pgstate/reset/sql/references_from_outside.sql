-- The foreign keys from other tables to those in $1, each with the rows that use it.
SELECT conrelid::regclass::text, confrelid::regclass::text,
       format('%s WHERE (%s) IS NOT NULL', conrelid::regclass,
              (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY (conkey)))
FROM pg_constraint
WHERE contype = 'f' AND conparentid = 0 AND confrelid = ANY ($1::text[]::regclass[]) AND conrelid <> ALL ($1::text[]::regclass[])
ORDER BY 1, 2
