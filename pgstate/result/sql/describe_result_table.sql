INSERT INTO pgweir.result_tables (job, table_schema, table_name, keyed, had_rows) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING
