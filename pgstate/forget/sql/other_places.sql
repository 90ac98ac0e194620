SELECT format('table %I.%I, which an edit has taken out of the job', table_schema, table_name)
FROM pgweir.dropped_tables WHERE job = $1 AND to_regclass(format('%I.%I', table_schema, table_name)) IS NOT NULL
UNION ALL
SELECT 'the tables of the job''s unfinished rebuild, which erases it before it ends' FROM pgweir.rebuilds WHERE job = $1
UNION ALL
SELECT 'Postgres'' log and backups, and its dead rows until they are vacuumed'
