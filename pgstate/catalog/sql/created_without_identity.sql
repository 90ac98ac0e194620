-- A job records a result table in the transaction that creates it, and the table's
-- row type is left alone by nearly every later change.
SELECT EXISTS (
    SELECT FROM pg_class
    JOIN pg_namespace ON pg_namespace.oid = relnamespace
    JOIN pg_type ON pg_type.oid = reltype
    JOIN pgweir.result_tables AS recorded ON table_schema = nspname AND table_name = relname
    WHERE pg_class.oid = $1 AND recorded.xmin = pg_type.xmin AND relreplident = 'd' AND pg_has_role(relowner, 'USAGE')
      AND {{template "lacks identity"}})
