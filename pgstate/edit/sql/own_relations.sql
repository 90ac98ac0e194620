-- A prefix holds only letters, digits and underscores.
SELECT relname, relkind = 'v', relkind = 'r' AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = pg_class.oid AND attname = 'pgweir_stage')
FROM pg_class
WHERE relnamespace = 'pgweir'::regnamespace AND relkind IN ('r', 'v') AND relname ~ ('^' || $1 || '_[qr][0-9]+_[a-z]+[0-9]*$')
ORDER BY relkind DESC, relname
