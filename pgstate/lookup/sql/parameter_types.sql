-- The parameters of each function that a name and a number of arguments can mean.
SELECT ARRAY(SELECT format_type(type, -1) FROM unnest(p.proargtypes) WITH ORDINALITY AS parameter (type, n) ORDER BY n)
FROM pg_proc AS p
JOIN pg_namespace AS s ON s.oid = p.pronamespace
WHERE p.proname = $2 AND p.prokind = 'f' AND $3 BETWEEN p.pronargs - p.pronargdefaults AND p.pronargs
  AND CASE WHEN $1 = '' THEN pg_function_is_visible(p.oid) ELSE s.nspname = $1 END
