-- A job records its tables when it starts, but has no rows in them until it has published some.
SELECT table_schema, table_name, keyed, had_rows,
       ARRAY(SELECT job FROM pgweir.result_tables AS other JOIN pgweir.jobs ON jobs.name = other.job
             WHERE (other.table_schema, other.table_name) = (r.table_schema, r.table_name) AND other.job <> r.job
               AND jobs.published + jobs.corrected > 0
             ORDER BY job),
       relkind IN ('r', 'p') AND has_table_privilege(oid, 'TRUNCATE'), has_table_privilege(oid, 'DELETE'), current_user::text
FROM pgweir.result_tables AS r
JOIN pg_class ON oid = to_regclass(format('%I.%I', table_schema, table_name))
WHERE job = $1
ORDER BY table_schema, table_name
