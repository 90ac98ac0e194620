-- A role named pgweir has the schema pgweir first on its search path, but the
-- user's tables don't belong there.
SELECT nspname, coalesce(relkind::text, ''), coalesce(pg_class.oid, 0), pg_namespace.oid IS NOT NULL
FROM unnest(CASE WHEN $1 = '' THEN array_remove(current_schemas(false), 'pgweir') || 'public'::name ELSE ARRAY[$1::name] END)
    WITH ORDINALITY AS path (nspname, place)
LEFT JOIN pg_namespace USING (nspname)
LEFT JOIN pg_class ON relnamespace = pg_namespace.oid AND relname = $2::name
ORDER BY pg_class.oid IS NULL, place
LIMIT 1
