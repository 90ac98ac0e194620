INSERT INTO pgweir.result_tables (job, table_schema, table_name, keyed, had_rows)
SELECT job, $3, $4, keyed, had_rows FROM pgweir.result_tables WHERE job = $1 AND $2 IN (table_name, table_schema || '.' || table_name)
ON CONFLICT DO NOTHING
