INSERT INTO pgweir.result_tables (job, table_schema, table_name, keyed, had_rows) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (job, table_schema, table_name) DO UPDATE SET had_rows = excluded.had_rows
