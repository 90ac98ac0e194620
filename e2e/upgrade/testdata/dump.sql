-- Gives the statements that make a job's tables and views again, and fill every table.
SET timezone = 'UTC';
SET search_path = '';
WITH relations AS (
    SELECT oid, oid::regclass::text AS name, relkind, reloptions, relreplident,
           CASE relkind WHEN 'v' THEN 'VIEW' ELSE 'TABLE' END AS kind,
           -- The migrations and setup.sql make the others.
           oid NOT IN (TABLE test.users_tables) AND (relnamespace = 'public'::regnamespace OR relname ~ '^job_') AS made_by_job
    FROM pg_class
    WHERE relnamespace IN ('pgweir'::regnamespace, 'public'::regnamespace) AND relkind IN ('r', 'v')
), columns AS (
    SELECT attrelid AS oid, attnum, attidentity, quote_ident(attname) AS column_name,
           concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
               CASE WHEN attcollation <> typcollation THEN 'COLLATE ' || attcollation::regcollation END,
               CASE WHEN attnotnull THEN 'NOT NULL' END) AS definition
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    WHERE attnum > 0 AND NOT attisdropped
), statements (relkind, name, step, statement) AS (
    SELECT relkind, name, 1, format(E'\nCREATE TABLE %s (%s)%s;', name,
               concat_ws(', ', (SELECT string_agg(definition, ', ' ORDER BY attnum) FROM columns WHERE oid = r.oid),
                               (SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = r.oid AND contype = 'p')),
               ' WITH (' || array_to_string(reloptions, ', ') || ')')
    FROM relations AS r WHERE made_by_job AND relkind = 'r'
    UNION ALL
    SELECT relkind, name, 1, format(E'\nCREATE VIEW %s AS%s', name, regexp_replace(pg_get_viewdef(oid, true), '\s+', ' ', 'g'))
    FROM relations WHERE made_by_job AND relkind = 'v'
    UNION ALL
    SELECT relkind, name, 2, pg_get_indexdef(indexrelid) || ';'
    FROM relations JOIN pg_index ON indrelid = oid WHERE made_by_job AND NOT indisprimary
    UNION ALL
    SELECT relkind, name, 2, format('ALTER TABLE %s REPLICA IDENTITY FULL;', name)
    FROM relations WHERE made_by_job AND relreplident = 'f'
    UNION ALL
    SELECT relkind, name, 3, format('COMMENT ON %s %s IS %L;', kind, name, obj_description(oid, 'pg_class'))
    FROM relations WHERE made_by_job AND obj_description(oid, 'pg_class') IS NOT NULL
    UNION ALL
    SELECT relkind, name, 4, format(E'INSERT INTO %s%s VALUES\n%s;', name, overriding, string_agg(tuple, E',\n' ORDER BY tuple COLLATE "C"))
    FROM relations AS r,
    LATERAL (
        SELECT string_agg(format('quote_nullable(%s::text)', column_name), ', ' ORDER BY attnum) AS literals,
               CASE WHEN bool_or(attidentity <> '') THEN ' OVERRIDING SYSTEM VALUE' END AS overriding
        FROM columns WHERE oid = r.oid
    ) AS shape,
    test.rows_of(format($$SELECT '(' || concat_ws(', ', %s) || ')' FROM %s$$, literals, name)) AS tuple
    WHERE relkind = 'r'
    GROUP BY relkind, name, overriding
    UNION ALL
    SELECT 'r', schemaname || '.' || sequencename, 5, format('SELECT setval(%L, %s);', schemaname || '.' || sequencename, last_value)
    FROM pg_sequences WHERE last_value IS NOT NULL
)
SELECT statement FROM statements ORDER BY relkind, name COLLATE "C", step, statement COLLATE "C";
