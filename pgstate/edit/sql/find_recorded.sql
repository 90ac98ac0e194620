SELECT table_schema, table_name FROM pgweir.result_tables WHERE job = $1 AND $2 IN (table_name, table_schema || '.' || table_name)
