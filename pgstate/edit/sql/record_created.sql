WITH dropped AS (DELETE FROM pgweir.created_tables WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = result_table))
INSERT INTO pgweir.created_tables VALUES ($1::oid, $2)
ON CONFLICT (result_table) DO UPDATE SET column_types = excluded.column_types
