-- A prefix holds only letters, digits and underscores.
SELECT relname, relkind = 'v' FROM pg_class
WHERE relnamespace = 'pgweir'::regnamespace AND relkind IN ('r', 'v') AND relname ~ ('^' || $1 || '_[qr][0-9]+_[a-z]+[0-9]*$')
